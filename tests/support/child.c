#include "tests/support/child.h"

#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernels/common.h"
#include "tests/support/assertions.h"

void assert_child_succeeds(void (*body)(void *argument), void *argument) {
    (void)fflush(NULL);
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        /* CMocka would catch a crash or failure, and go on with the remaining tests in the child. */
        const int crashes[] = {SIGFPE, SIGILL, SIGSEGV, SIGBUS, SIGSYS};
        for (size_t i = 0; i < ML_COUNT(crashes); i++) (void)signal(crashes[i], SIG_DFL);
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        alarm(120);
        body(argument);
        _exit(0);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}
