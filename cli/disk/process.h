/* The standard streams and the signals of the process. */
#ifndef CLI_DISK_PROCESS_H
#define CLI_DISK_PROCESS_H

/* Call it first. `tidy_up` runs before a signal ends the command, perhaps in its handler. */
void process_set_up(void (*tidy_up)(void));

/* For the temporary files of the library. */
void process_set_temporary_folder(const char *folder);

#endif
