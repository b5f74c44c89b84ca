/* Tests that change the process for good, or that end it. */
#ifndef TESTS_SUPPORT_CHILD_H
#define TESTS_SUPPORT_CHILD_H

/* Runs `body` in a forked child, and fails unless the child ends with status 0 within two minutes. In the child a
 * failed assertion aborts, and a body that returns ends it with no exit handlers run. */
void assert_child_succeeds(void (*body)(void *argument), void *argument);

#endif
