/* Carries PMIx's direct modex through the tree. mpirun and every daemon with children keep what passes
 * through them, and join the requests for one rank. So a rank's data crosses each link at most once. */
#pragma once

#include "mpirun/tree/protocol.h"

/* How a daemon's part of the tree calls its PMIx server. mpirun has none. */
struct modex_server {
    /* Asks for the data of a rank of this node. The server calls modex_answer, once the rank has committed.
     */
    void (*request)(uint32_t job, uint32_t rank);
    /* Answers a modex_fetch. The status is PMIx's. */
    void (*reply)(uint32_t request_id, uint32_t status, const void *data, size_t length);
};

extern const struct modex_server *modex_server;

/* Gets the data of a rank that the daemon `owner` serves. */
void modex_fetch(uint32_t job, uint32_t rank, uint32_t owner, uint32_t request_id);
void modex_answer(uint32_t job, uint32_t rank, uint32_t status, const void *data, size_t length);

/* The tree has changed, so requests or their replies may have been lost, and their way may be another. Those
 * for the ranks of dead nodes fail. */
void modex_repeat_requests(void);

/* Takes MESSAGE_DMODEX_REQUEST and MESSAGE_DMODEX_REPLY. Returns false if the message is malformed. */
bool modex_handle_message(struct tree_message *message);

/* What this node has done for the job, as a line for VERBENA_REPORT=modex. The caller frees it. */
char *modex_describe(uint32_t job);
void modex_forget(uint32_t job);
