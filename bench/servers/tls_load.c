/* A TLS client for the server benchmarks: makes a number of handshakes with one loopback port, several at a time.
 * It fails unless every one succeeds with the expected group and cipher, and prints their median latency in us. */
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/support/race.h"
#include "provider/cli/median.h"

enum { MOST_AT_ONCE = 256, PATIENCE_MS = 60000 };

static const char usage[] =
    "usage: tls_load -p PORT -n COUNT -c CIPHER -g GROUP [-f FIRST_GROUP] [-j AT_ONCE] [-u PATH] [-a N] [-r]\n"
    "  -f  offer a key share of this group first, which costs a HelloRetryRequest\n"
    "  -u  fetch PATH over each connection\n"
    "  -a  after every Nth handshake, start one more and abandon it\n"
    "  -r  resume one session\n";

static struct {
    long port, count, at_once, abandon_every;
    const char *cipher, *group, *first_group, *path;
    bool resume;
} options = {.at_once = 1};

struct connection {
    SSL *ssl; /* NULL while the slot is free */
    double started;
    size_t received;
};

static SSL_CTX *context;
static SSL_SESSION *session;
static double *latencies;
static long handshakes;

static void require_tls(int condition, const char *what) {
    if (!condition) ERR_print_errors_fp(stderr);
    require(condition, what);
}

static void read_options(int argc, char *argv[]) {
    for (int option; (option = getopt(argc, argv, "p:n:c:g:f:j:u:a:r")) != -1;) {
        require(option != '?', usage);
        if (option == 'p') options.port = strtol(optarg, NULL, 10);
        if (option == 'n') options.count = strtol(optarg, NULL, 10);
        if (option == 'j') options.at_once = strtol(optarg, NULL, 10);
        if (option == 'a') options.abandon_every = strtol(optarg, NULL, 10);
        if (option == 'c') options.cipher = optarg;
        if (option == 'g') options.group = optarg;
        if (option == 'f') options.first_group = optarg;
        if (option == 'u') options.path = optarg;
        if (option == 'r') options.resume = true;
    }
    require(options.port > 0 && options.count > 0 && options.cipher && options.group, usage);
    require(options.at_once > 0 && options.at_once <= MOST_AT_ONCE, usage);
}

static void make_context(void) {
    bool tls13 = strncmp(options.cipher, "TLS_", 4) == 0;
    char groups[128];
    (void)snprintf(groups, sizeof groups, "%s%s%s", options.first_group ? options.first_group : "",
                   options.first_group ? ":" : "", options.group);
    context = SSL_CTX_new(TLS_client_method());
    require_tls(context && SSL_CTX_set_max_proto_version(context, tls13 ? TLS1_3_VERSION : TLS1_2_VERSION) &&
                    (tls13 ? SSL_CTX_set_ciphersuites : SSL_CTX_set_cipher_list)(context, options.cipher) &&
                    SSL_CTX_set1_groups_list(context, groups),
                "the cipher and the group are known");
    SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF);
}

static SSL *dial(void) {
    struct sockaddr_in server = {.sin_family = AF_INET, .sin_port = htons((uint16_t)options.port)};
    server.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    int fd = socket(AF_INET, SOCK_STREAM, 0), on = 1;
    require(fd >= 0 && connect(fd, (struct sockaddr *)&server, sizeof server) == 0, "the server accepts");
    require(setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0 && BIO_socket_nbio(fd, 1), "socket options");
    SSL *ssl = SSL_new(context);
    BIO *bio = BIO_new_socket(fd, BIO_CLOSE);
    require_tls(ssl && bio && SSL_set_session(ssl, session), "a connection is made");
    SSL_set_bio(ssl, bio, bio);
    SSL_set_connect_state(ssl);
    return ssl;
}

/* Sends a ClientHello and leaves, so that the server finds it gone in mid-handshake. */
static void abandon_one(void) {
    SSL *ssl = dial();
    (void)SSL_do_handshake(ssl);
    SSL_free(ssl);
}

static void finish_handshake(struct connection *connection) {
    SSL *ssl = connection->ssl;
    latencies[handshakes++] = now_microseconds() - connection->started;
    require(strcmp(SSL_get_cipher_name(ssl), options.cipher) == 0, "the expected cipher is negotiated");
    require(strcasecmp(SSL_group_to_name(ssl, SSL_get_negotiated_group(ssl)), options.group) == 0,
            "the expected group is negotiated");
    require(SSL_session_reused(ssl) == (SSL_get_app_data(ssl) != NULL), "exactly the offered sessions are resumed");
    if (options.path) {
        char request[256];
        int length = snprintf(request, sizeof request, "GET %.200s HTTP/1.0\r\n\r\n", options.path);
        require_tls(SSL_write(ssl, request, length) == length, "the request is sent");
    } else {
        require_tls(SSL_shutdown(ssl) >= 0, "the farewell is sent");
    }
    if (options.abandon_every > 0 && handshakes % options.abandon_every == 0) abandon_one();
}

/* Goes as far as it can without waiting. True once the server has closed the connection. */
static bool advance(struct connection *connection) {
    static char reply[1 << 16];
    SSL *ssl = connection->ssl;
    int result = 1;
    if (!SSL_is_init_finished(ssl) && (result = SSL_do_handshake(ssl)) == 1) finish_handshake(connection);
    while (result > 0 && (result = SSL_read(ssl, reply, sizeof reply)) > 0) {
        require(!options.path || connection->received || strncmp(reply + strlen("HTTP/1.x "), "200", 3) == 0,
                "the reply is 200 OK");
        connection->received += (size_t)result;
    }
    int state = SSL_get_error(ssl, result);
    if (state == SSL_ERROR_WANT_READ) return false;
    require_tls(state == SSL_ERROR_ZERO_RETURN && SSL_is_init_finished(ssl), "the connection ends well");
    require(!options.path || connection->received, "the server replies");
    return true;
}

static void hang_up(struct connection *connection) {
    SSL_set_shutdown(connection->ssl, SSL_SENT_SHUTDOWN | SSL_RECEIVED_SHUTDOWN);
    if (options.resume && !session) session = SSL_get1_session(connection->ssl);
    SSL_free(connection->ssl);
    connection->ssl = NULL;
}

int main(int argc, char *argv[]) {
    static struct connection connections[MOST_AT_ONCE];
    static struct pollfd waits[MOST_AT_ONCE];
    read_options(argc, argv);
    make_context();
    (void)signal(SIGPIPE, SIG_IGN);
    latencies = calloc((size_t)options.count, sizeof *latencies);
    require(latencies != NULL, "memory");

    for (long started = 0, closed = 0; closed < options.count;) {
        long closed_before = closed;
        for (long i = 0; i < options.at_once; i++) {
            struct connection *connection = &connections[i];
            bool ready = connection->ssl && waits[i].revents;
            if (!connection->ssl && started < options.count) {
                *connection = (struct connection){.started = now_microseconds()};
                connection->ssl = dial();
                SSL_set_app_data(connection->ssl, session);
                started++;
                ready = true;
            }
            if (ready && advance(connection)) {
                hang_up(connection);
                closed++;
            }
            waits[i] = (struct pollfd){.fd = connection->ssl ? SSL_get_fd(connection->ssl) : -1, .events = POLLIN};
        }
        bool slot_freed = closed > closed_before;
        require(poll(waits, (nfds_t)options.at_once, slot_freed ? 0 : PATIENCE_MS) > 0 || slot_freed,
                "the server answers in time");
    }
    printf("%.1f\n", median_of(latencies, (size_t)options.count));
    return 0;
}
