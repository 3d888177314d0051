/* The native `gravel` command. */
#include "shell.h"

int main(int count, char **arguments) {
    return shell_main(count, arguments, NULL);
}
