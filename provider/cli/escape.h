/* Anyone's text, made safe for each kind of output. Bytes that are not UTF-8 are spelt \xNN. */
#ifndef PROVIDER_CLI_ESCAPE_H
#define PROVIDER_CLI_ESCAPE_H

const char *for_terminal(const char *text);
const char *for_json(const char *text);       /* with its quotes */
const char *for_prometheus(const char *text); /* a label's value, with its quotes */
const char *for_cnf(const char *text);        /* a value that OpenSSL reads back unchanged */

#endif
