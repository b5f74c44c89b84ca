/* Prints the lowest TLS version and the first cipher suite that the configuration gives a server. */
#include <openssl/ssl.h>

int main(void) {
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());
    if (!context) return 1;
    printf("%#lx %s\n", SSL_CTX_get_min_proto_version(context),
           SSL_CIPHER_get_name(sk_SSL_CIPHER_value(SSL_CTX_get_ciphers(context), 0)));
    SSL_CTX_free(context);
    return 0;
}
