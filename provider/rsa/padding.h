/* The four operations of an RSA_METHOD: OpenSSL's padding functions around the raw operations. Each returns the
 * length of its output or -1, and raises the errors that OpenSSL's own would. */
#ifndef PROVIDER_RSA_PADDING_H
#define PROVIDER_RSA_PADDING_H

#include <openssl/rsa.h>

int ml_rsa_sign(int length, const unsigned char *from, unsigned char *to, RSA *rsa, int padding);
int ml_rsa_recover(int length, const unsigned char *from, unsigned char *to, RSA *rsa, int padding);
int ml_rsa_encrypt(int length, const unsigned char *from, unsigned char *to, RSA *rsa, int padding);
int ml_rsa_decrypt(int length, const unsigned char *from, unsigned char *to, RSA *rsa, int padding);

#endif
