/* The requests, the fence and the modex of PMI-1 and PMI-2. */
#include "pmi/kvs/kvs.h"

#include "base/counters.h"
#include "base/message.h"
#include "pmi/protocol/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>

struct vb_kvs vb_kvs;

static bool in_fence;
static pthread_mutex_t request_lock = PTHREAD_MUTEX_INITIALIZER; /* one request at a time; guards the reply */

vb_status vb_kvs_use_inherited_socket(void)
{
    struct stat file;

    vb_kvs.socket = (int)vb_pmi_environment_number("PMI_FD");
    if (fstat(vb_kvs.socket, &file) != 0 || !S_ISSOCK(file.st_mode) ||
        fcntl(vb_kvs.socket, F_SETFD, FD_CLOEXEC) != 0)
        return vb_fail(VB_ERR_OTHER, "PMI_FD names no open socket: a wrapper may have closed it. To run this "
                                     "process on its own, set VERBENA_SINGLETON=yes");
    return VB_OK;
}

vb_status vb_kvs_fail(const char *action)
{
    return vb_fail(VB_ERR_OTHER, "%s failed to %s (its last words: \"%.200s\")", vb_kvs.protocol->server_name,
                   action, vb_kvs.reply);
}

bool vb_kvs_send_text(const char *text)
{
    return vb_send_all(vb_kvs.socket, text, strlen(text));
}

/* What follows the line stays in the socket, where poll sees it. */
bool vb_kvs_receive_line(void)
{
    for (size_t length = 0; length < sizeof vb_kvs.reply - 1;) {
        char *next = vb_kvs.reply + length;
        ssize_t seen = recv(vb_kvs.socket, next, sizeof vb_kvs.reply - 1 - length, MSG_PEEK);

        if (seen < 0 && errno == EINTR)
            continue;
        if (seen <= 0)
            return false;
        char *end = memchr(next, '\n', (size_t)seen);
        size_t taken = end ? (size_t)(end + 1 - next) : (size_t)seen;
        if (!vb_receive_all(vb_kvs.socket, next, taken))
            return false;
        length += taken;
        *(end ? end : next + taken) = '\0';
        if (end)
            return true;
    }
    return false;
}

static const char *find_field(const char *key, size_t *length)
{
    char separator = vb_kvs.protocol->separator;
    size_t key_length = strlen(key);

    for (const char *pair = vb_kvs.reply, *end; *pair; pair = end + (*end != '\0')) {
        end = strchrnul(pair, separator);
        if (strncmp(pair, key, key_length) == 0 && pair[key_length] == '=') {
            *length = (size_t)(end - pair) - key_length - 1;
            return pair + key_length + 1;
        }
    }
    *length = 0;
    return "";
}

char *vb_kvs_field(const char *key)
{
    size_t length;
    const char *value = find_field(key, &length);

    return memcpy(vb_allocate_or_die(length + 1, "a reply of the launcher's"), value, length);
}

static long signed_field(const char *key)
{
    size_t length;

    return strtol(find_field(key, &length), NULL, 10);
}

uint32_t vb_kvs_number(const char *key)
{
    long number = signed_field(key);

    return number > 0 && number <= INT32_MAX ? (uint32_t)number : 0;
}

static bool receive_reply(bool *ended_fence)
{
    const char *fence_response = vb_kvs.protocol->fence_response;
    size_t length;

    if (!vb_kvs.protocol->receive())
        return false;
    const char *command = find_field("cmd", &length);
    *ended_fence = length == strlen(fence_response) && memcmp(command, fence_response, length) == 0;
    in_fence = in_fence && !*ended_fence;
    return signed_field("rc") == 0;
}

/* A rank in MPI_Finalize's fence still serves its peers, and may need an address for that. So the response to
 * the fence can come between another request and its reply. */
bool vb_kvs_ask(const char *format, ...)
{
    char command[VB_KVS_COMMAND_MAX];
    bool ended_fence = true;
    va_list arguments;

    va_start(arguments, format);
    int length = vsnprintf(command, sizeof command, format, arguments);
    va_end(arguments);
    bool fine = (size_t)length < sizeof command && vb_kvs.protocol->send(command);
    while (fine && ended_fence)
        fine = receive_reply(&ended_fence);
    return fine;
}

/* A value is short and cannot hold a separator, so bytes go in fragments of hexadecimal, behind an "x" that
 * keeps the value from being empty. A fragment that is not full is the last. */
static size_t fragment_bytes(void)
{
    return (vb_min(vb_kvs.value_max, VB_KVS_VALUE_MAX) - sizeof "x") / 2;
}

static void name_fragment(char key[VB_KVS_KEY_MAX], const char *name, uint32_t rank, uint32_t index)
{
    snprintf(key, VB_KVS_KEY_MAX, "vb-%.4s-%u-%u", name, rank, index);
}

bool vb_kvs_put(const char *name, const void *bytes, size_t length)
{
    char key[VB_KVS_KEY_MAX], value[VB_KVS_VALUE_MAX] = "x";
    uint32_t index = 0;

    for (size_t offset = 0; offset <= length; offset += fragment_bytes()) {
        name_fragment(key, name, vb_pmi.job.self.rank, index++);
        vb_hex_encode(value + 1, (const char *)bytes + offset, vb_min(fragment_bytes(), length - offset));
        if (!vb_kvs.protocol->put(key, value))
            return false;
    }
    return true;
}

bool vb_kvs_get(const char *name, uint32_t rank, struct vb_writer *bytes)
{
    char key[VB_KVS_KEY_MAX], fragment[VB_KVS_VALUE_MAX / 2];
    uint32_t index = 0;
    size_t length;

    do {
        name_fragment(key, name, rank, index++);
        if (!vb_kvs.protocol->get(key))
            return false;
        const char *value = find_field("value", &length);
        length /= 2;
        if (*value != 'x' || length > fragment_bytes() || !vb_hex_decode(fragment, value + 1, length))
            return false;
        vb_write_raw(bytes, fragment, length);
    } while (length == fragment_bytes());
    return true;
}

void vb_kvs_leave(const char *command)
{
    pthread_mutex_lock(&request_lock);
    vb_kvs_ask("%s", command);
    pthread_mutex_unlock(&request_lock);
}

vb_status vb_kvs_fence_start(void)
{
    const struct vb_kvs_protocol *protocol = vb_kvs.protocol;

    pthread_mutex_lock(&request_lock);
    in_fence = true;
    vb_status status = protocol->send(protocol->fence_request) ? VB_OK : vb_kvs_fail("start a fence");
    pthread_mutex_unlock(&request_lock);
    return status;
}

static vb_status await_fence(int milliseconds, bool *passed)
{
    struct pollfd readable = {vb_kvs.socket, POLLIN, 0};
    vb_status status = VB_OK;
    bool ended;

    pthread_mutex_lock(&request_lock);
    if (in_fence && poll(&readable, 1, milliseconds) > 0 && !receive_reply(&ended))
        status = vb_kvs_fail("complete a fence");
    *passed = !in_fence;
    pthread_mutex_unlock(&request_lock);
    return status;
}

vb_status vb_kvs_fence_test(bool *passed)
{
    return await_fence(0, passed);
}

vb_status vb_kvs_fence(void)
{
    vb_status status = vb_kvs_fence_start();

    for (bool passed = false; status == VB_OK && !passed;)
        status = await_fence(-1, &passed);
    return status;
}

vb_status vb_kvs_modex_put(const void *data, size_t length)
{
    pthread_mutex_lock(&request_lock);
    vb_status status = vb_kvs_put("addr", data, length) ? VB_OK : vb_kvs_fail("store this rank's address");
    pthread_mutex_unlock(&request_lock);
    return status == VB_OK ? vb_kvs_fence() : status;
}

/* The fence has brought every value to the launcher, so this waits for no other rank. */
vb_status vb_kvs_modex_try_get(uint32_t rank, struct vb_modex_value *value)
{
    struct vb_writer address = {0};
    vb_status status = VB_OK;

    vb_counters.address_fetches++;
    pthread_mutex_lock(&request_lock);
    if (!vb_kvs_get("addr", rank, &address) || address.length == 0 || address.length > sizeof value->bytes)
        status = vb_kvs_fail("give a rank's address");
    else
        memcpy(value->bytes, address.bytes, value->length = address.length);
    pthread_mutex_unlock(&request_lock);
    free(address.bytes);
    return status;
}
