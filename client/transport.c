#include "client/transport.h"

#include <curl/curl.h>
#include <openssl/crypto.h>
#include <pthread.h>

#include "core/base/text.h"

enum { CONNECT_SECONDS = 10, RECEIVE_BYTES = 1 << 18 };

static pthread_key_t handle_of_thread;

static bool is_plain_http(const struct service *service) {
    return text_after(service->url, "http://") != nullptr;
}

void transport_prepare(const struct service *service) {
    /* Reading OpenSSL's configuration is a sixth of a cache hit, and only TLS has a use for it. */
    if (is_plain_http(service))
        OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT, nullptr);
    curl_global_init(CURL_GLOBAL_DEFAULT);
    pthread_key_create(&handle_of_thread, curl_easy_cleanup);
}

static size_t receive(char *bytes, size_t size, size_t count, void *body) {
    buf_append(body, bytes, size * count);
    return size * count;
}

static void configure(CURL *easy, const struct call *call, struct reply *reply) {
    const struct service *service = call->service;
    curl_easy_setopt(easy, CURLOPT_URL,
                     arena_printf(reply->body.arena, "%s%s", service->url, call->path));
    /* A proxy could read a plain request, token and all. Under https it only carries a tunnel. */
    if (is_plain_http(service))
        curl_easy_setopt(easy, CURLOPT_PROXY, "");
    if (service->ca_file)
        curl_easy_setopt(easy, CURLOPT_CAINFO, service->ca_file);
    if (call->body)
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, call->body);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT, (long)service->wait_seconds);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, (long)RECEIVE_BYTES);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, &reply->body);
}

void transport_send(const struct call *call, struct reply *reply) {
    CURL *easy = pthread_getspecific(handle_of_thread);
    easy = easy ? easy : curl_easy_init();
    pthread_setspecific(handle_of_thread, easy);
    if (!easy) {
        reply->fault = "libcurl did not start";
        return;
    }
    struct curl_slist *headers = curl_slist_append(nullptr, "Content-Type: application/json");
    if (call->service->authorization)
        headers = curl_slist_append(headers, call->service->authorization);
    char detail[CURL_ERROR_SIZE] = "";
    configure(easy, call, reply);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, detail);

    CURLcode code = curl_easy_perform(easy);
    curl_off_t retry_after = 0;
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &reply->status);
    curl_easy_getinfo(easy, CURLINFO_RETRY_AFTER, &retry_after);
    reply->retry_after_seconds = retry_after;
    if (code != CURLE_OK)
        reply->fault =
            arena_printf(reply->body.arena, "%s", *detail ? detail : curl_easy_strerror(code));
    reply->refused = code == CURLE_COULDNT_CONNECT;
    reply->may_pass = reply->refused || code == CURLE_GOT_NOTHING || code == CURLE_SEND_ERROR ||
                      code == CURLE_RECV_ERROR || code == CURLE_PARTIAL_FILE;
    curl_easy_reset(easy);
    curl_slist_free_all(headers);
}
