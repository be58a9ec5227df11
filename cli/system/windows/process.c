#include "disk/process.h"

#include <io.h>
#include <windows.h>

static void (*tidy)(void);
static UINT users_code_page;

static void restore_console(void) { SetConsoleOutputCP(users_code_page); }

static BOOL WINAPI on_interrupt(DWORD event) {
    (void)event;
    tidy();
    restore_console();
    return FALSE; /* the next handler ends the process */
}

/* The manifest has made arguments and paths UTF-8. Here bytes are left as they are. */
void process_set_up(void (*tidy_up)(void)) {
    tidy = tidy_up;
    _fmode = O_BINARY;
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        _setmode(descriptor, O_BINARY);

    users_code_page = GetConsoleOutputCP();
    SetConsoleOutputCP(CP_UTF8);
    atexit(restore_console);
    DWORD mode = 0;
    HANDLE errors = GetStdHandle(STD_ERROR_HANDLE);
    if (GetConsoleMode(errors, &mode))
        SetConsoleMode(errors, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
    SetConsoleCtrlHandler(on_interrupt, TRUE);
}

void process_set_temporary_folder(const char *folder) { SetEnvironmentVariableA("TMP", folder); }
