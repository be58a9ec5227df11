#include "disk/process.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static void (*tidy)(void);

static void on_interrupt(int signal_number) {
    tidy();
    raise(signal_number);
}

static void handle_signals(void) {
    static const int fatal[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) {
        struct sigaction action;
        sigaction(fatal[i], NULL, &action);
        if (action.sa_handler == SIG_IGN) continue; /* as under nohup */
        action = (struct sigaction){.sa_handler = on_interrupt, .sa_flags = (int)SA_RESETHAND};
        sigaction(fatal[i], &action, NULL);
    }
    /* A limit on the size of files is then an error like a full disk. */
    signal(SIGXFSZ, SIG_IGN);
}

/* If one is closed, an output file would get its number, and with it the warnings. */
static void reserve_standard_descriptors(void) {
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0) exit(EXIT_FAILURE);
}

/* Each large input stays open. */
static void allow_many_files(void) {
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
}

void process_set_up(void (*tidy_up)(void)) {
    tidy = tidy_up;
    reserve_standard_descriptors();
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    handle_signals();
    allow_many_files();
}

void process_set_temporary_folder(const char *folder) { setenv("TMPDIR", folder, 1); }
