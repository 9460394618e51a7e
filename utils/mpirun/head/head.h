/* The head: the mpirun process, at the root of the tree of daemons. It alone knows the state of every rank,
 * and it decides when a job ends. */
#pragma once

#include "base/list.h"
#include "mpirun/attach.h"
#include "mpirun/job/options.h"
#include "mpirun/tree/tree.h"
#include "pmi/protocol/requests.h"

enum node_state {
    NODE_WANTED,
    NODE_REQUESTED,   /* srun has been asked for its daemon */
    NODE_CALLED_BACK, /* that daemon runs, and waits for its parent to be ready */
    NODE_STARTING,    /* its parent is starting the daemon, or connecting to it */
    NODE_READY,       /* the daemon has sent MESSAGE_HELLO */
    NODE_UNUSED,      /* the daemon failed to start, and another host may reuse the id */
    NODE_LOST,        /* it was ready, and a fault-tolerant job has outlived it */
};

struct node {
    uint32_t id;
    char *name, *login;
    bool local;
    enum node_state state;
    struct step *step;                 /* the srun that starts its daemon, if any */
    struct vb_listen_address *address; /* in NODE_CALLED_BACK */
    struct node_resources resources;
    uint32_t load;              /* ranks that run on it */
    uint32_t output_window;     /* bytes that its output may be ahead of our reader */
    uint32_t unreturned_credit; /* for output that has been written */
    uint32_t incarnation;       /* as in tree/lease.h */
    uint32_t accused_node;      /* the first other one whose running rank it has accused, or 0 */
    uint64_t granted_at;        /* when it was last granted a lease */
};

enum rank_state {
    RANK_STARTED,
    RANK_IN_MPI,
    RANK_FINALIZED,
    /* Only in the report on one node (node_report.c). */
    RANK_ELSEWHERE,
    RANK_ABSENT,
};

struct rank {
    enum rank_state state : 8;
    bool exited;
    uint8_t exit_status; /* as a shell gives it */
    uint32_t pid;        /* 0 until its daemon has told it */
    struct stall *stall; /* its report, while those are being collected */

    /* In a fault-tolerant job. */
    bool is_dead;           /* it has ended before it left MPI_Finalize; its wrapper may still run */
    bool has_left;          /* a peer has been told that it will not be logged */
    uint32_t open_requests; /* to kill it, for which its daemon has not found it running */
    char *kill_report;      /* once it is to be killed: who has asked for that, and why */
    bool is_killed;         /* it was still running when its daemon did so */
};

/* Identifies a rank's request that waits for an answer: its daemon, and the id that the daemon gave it. A
 * singleton's request comes straight from it, with this in place of a node. */
enum { SINGLETON = HOSTS_MAX + 1 };

struct requester {
    uint32_t node, request_id;
};

/* A job's first failure, until mpirun has decided which jobs end with it. */
struct failure {
    char *text; /* NULL if there is none */
    int exit_status;
    bool after_finalize; /* the rank had finalized MPI */
    bool overdue;        /* DECISION_MILLISECONDS have passed */
};

/* A job's spec and its state. It is freed when its last rank has exited. */
struct head_job {
    struct vb_link link;
    struct job_spec spec;
    uint64_t mpi_id;    /* the job's id in the library */
    struct rank *ranks; /* NULL until it has been placed */
    bool launched;
    bool cancelled;   /* its ranks are being killed, or will never start */
    bool marked;      /* by connections_mark */
    bool uses_socket; /* its ranks have joined through the daemon socket, and not PMIx */
    bool has_shown_failure_stacks;
    struct failure failure;
    uint32_t initialized, running, node_count;
    uint32_t exited_before_init; /* a rank that has exited without starting MPI, or NO_RANK */
    uint32_t slow_nodes;         /* those that have reported a slow start */
    char *first_slow_node;       /* and what the first waits for */
    uint32_t fence_arrivals;
    struct vb_writer fence_data;
    struct requester spawner; /* node 0 unless a rank waits for this job to start */

    /* In a fault-tolerant job, which has one fence. */
    uint8_t *fenced_nodes; /* a bit for each node id */
    bool has_fenced;
    bool watches_log;           /* a rank has asked for the log of deaths */
    bool has_met_death;         /* before that, its own or a connected job's */
    uint32_t unwatched_seconds; /* since then, with ranks in MPI */
    uint32_t dead_count;
    int first_death_status;
};

struct head {
    struct options *options;
    struct node **nodes; /* node i is at i - 1 */
    struct vb_list jobs;
    uint32_t node_count;
    uint32_t job_count; /* jobs ever added; the id of the next */
    int exit_status;
    bool launched;        /* the first job has been sent to the daemons */
    int signal;           /* the INT, TERM or HUP that the ranks have been passed, if any */
    bool ending;          /* the daemons have been told to finish */
    bool has_silent_node; /* one has been declared dead whose daemon may not have exited */
};

extern struct head head;

static inline struct node *node_at(uint32_t id)
{
    return head.nodes[id - 1];
}

static inline struct head_job *job_of(struct vb_link *link)
{
    return vb_container_of(link, struct head_job, link);
}

/* head.c */
int run_head(struct options *options);

/* Ends all jobs, and then mpirun. The first call that reports a failure sets the exit status. Takes over
 * `text`, which may be NULL, and prints it after the ranks' last output. */
void head_end(int exit_status, char *text);

/* Stops the loop if head_end has been called, the daemons have exited and the output is written. Called
 * whenever one of those may have become true. */
void head_check_done(void);

/* attach.c */
int attach_run_head(void);

/* In place of running srun: tells rank 0 where the daemons are to call. */
void attach_publish(const char *callback);

/* nodes.c */

/* The node of a host, or NULL. With `wanted`, one is made, and nodes_start will start its daemon. */
struct node *node_of(const struct host *host, bool wanted);
struct node *node_named(const char *name);
void nodes_start(void);

/* The node is not found by either name afterwards. */
void node_rename(struct node *node, const char *name);

/* A daemon that srun has started listens at the address for its parent. */
void node_called_back(struct node *node, const struct vb_listen_address *address);

/* Names the daemons that have not started, leaving out those that only wait for their parents. NULL if there
 * are none; the caller frees it. */
char *nodes_describe_late(void);
bool nodes_are_ready(void);
bool nodes_handle_hello(struct tree_message *message);

/* Handles the loss of a daemon, and frees `text`. If it was still starting, the job that needed it fails.
 * Otherwise all jobs end, unless they are fault-tolerant: the node's lease then decides. */
void node_lose(struct node *node, char *text);

/* Fails the start of the daemons that a lost node was to be the parent of. */
void nodes_give_up_children(const struct node *node);

/* leases.c */
void leases_open(void);
bool leases_handle_renewal(struct tree_message *message);
void leases_stop_adopting(void);

/* The job has been stopped, and the daemons start their leases afresh. */
void leases_note_resumption(void);

/* lost_nodes.c */

/* For a ready node whose ranks are known to have ended. */
void lost_node_declare(struct node *node, const char *reason);

/* Takes the lost nodes out of the lists of hosts, before the job is placed. */
vb_status lost_nodes_avoid(struct job_spec *spec);

/* slurm.c */
void slurm_start_daemons(void);
void slurm_joined(struct step *step);
void slurm_append_stderr(struct step *step, struct vb_writer *text);
bool slurm_reaped(pid_t pid, int status);
bool slurm_is_running(void);
void slurm_close(bool at_once);

/* In a Slurm job, has a stall report printed shortly before its time limit. */
void slurm_watch_time_limit(void);

/* place.c */

/* Some placements depend on how many cores or sockets a host has, which only its daemon knows. Requests those
 * daemons, and returns whether all of them have reported. */
bool place_request_resources(const struct job_spec *spec);
vb_status place_job(struct head_job *job);
void place_release_slots(const struct job_spec *spec);

/* Those of the job's own hosts, as far as they are known. */
uint64_t place_count_slots(void);

/* display.c */

/* "rank 3", or "ranks 0-2,5", from a rising list. */
void append_ranks(struct vb_writer *text, const uint32_t *ranks, size_t count, size_t most_ranges);

/* These print what the options ask for, if anything. */
void display_placement(const struct head_job *job);
void display_exit_statuses(const struct head_job *job);

/* In place of run_head: shows every rank's host and CPUs, and starts nothing. */
int dry_run(struct options *options);

/* launch.c */

/* Whether ranks get this NAME=VALUE of mpirun's environment. */
bool launch_passes_variable(const char *variable);

/* Records what a direct child of mpirun would inherit: environment, directory, umask and stack limit. */
void launch_capture_process_state(struct job_spec *spec);

/* Takes over the spec, and launches the job once its daemons are ready. `parent` is NULL for the first job.
 */
void launch_add(struct job_spec *spec, struct head_job *parent, struct requester spawner);
void launch_advance(void);

/* Fails the job that is waiting for its daemons, and frees the text. */
void launch_give_up(int exit_status, char *text);

/* Gives up a job that has not been launched. */
void launch_cancel(struct head_job *job);

/* slow_start.c */
void slow_start_watch(const struct head_job *job);
void slow_start_note(struct head_job *job, const struct node *node, const char *path);

/* debugger.c */

/* Whether a parallel debugger has started mpirun, or has attached to it. */
bool debugger_is_present(void);
bool debugger_handle_process_ids(struct head_job *job, struct vb_reader *body);

/* connections.c */

/* A spawned job is connected to its parent from the start, whatever their ranks report. */
void connections_add(struct head_job *parent, struct head_job *child);

/* A rank of the job has become connected to the job with that id, or has disconnected from it. */
void connections_report(struct head_job *job, uint64_t other_id, bool connected);
void connections_forget(const struct head_job *job);

/* Whether this holds for every job that is connected to this one directly. */
bool connections_all(const struct head_job *job, bool (*condition)(const struct head_job *));

/* Marks the job and all that are connected to it, directly or through others, and unmarks the rest. Returns
 * whether some of those seem to be in the middle of disconnecting. */
bool connections_mark(struct head_job *job);

/* failures.c */

/* Records a job's failure, and frees `text`. If the job is still being spawned, only the spawning call fails.
 * Otherwise the job ends, with all jobs that are connected to it. */
void job_fail(struct head_job *job, int exit_status, char *text);

/* Acts on the failures that need wait no longer. */
void failures_decide(void);

/* deaths.c */

/* The rank's MPI process, if it had one, has ended. Logs it if that is a death. */
void deaths_note_end(struct head_job *job, uint32_t rank, bool has_failed);

/* Sends the entries that are still held back to be sent together. */
void deaths_flush(void);

/* Sends a new daemon those that the others have been sent. */
void deaths_send_log(uint32_t node);

/* survivors.c */

/* Counts a dead rank that has exited, for the exit status. */
void survivors_count_death(struct head_job *job, uint32_t rank);

/* Counts and reports one. Those that exit with 0 before any starts MPI are reported when one does.
 */
void survivors_report_death(struct head_job *job, uint32_t rank, uint32_t pid, int wait_status);
void survivors_report_early_exits(struct head_job *job);

/* For a job that is over. */
void survivors_count_job(const struct head_job *job);

/* Once all jobs are over: mpirun's exit status if no rank has survived, and otherwise 0. */
int survivors_exit_status(void);

/* old_programs.c */
void old_programs_note_death(struct head_job *job);

/* fence.c */
void fence_count_node(struct head_job *job, uint32_t node);
/* Releases each fault-tolerant job that has arrived, once the jobs connected to it have too, or have ended.
 */
void fence_release_tolerant_jobs(void);
bool fence_handle_message(struct head_job *job, uint32_t node, struct vb_reader *body);

/* kills.c */
bool kills_handle_running(struct head_job *job, uint32_t rank, struct vb_reader *body);
void kills_forget_job(struct head_job *job);

/* Answers a VB_REQUEST_KILL, unless it is malformed. */
bool kills_serve_request(struct head_job *job, uint32_t rank, struct vb_reader *request,
                         struct requester requester);

/* failure_stacks.c */
bool failure_stacks_handle_message(struct head_job *job, uint32_t rank, struct vb_reader *body);

/* Prints those that have come, without waiting for more. */
void failure_stacks_flush(void);

/* jobs.c */

/* NULL if the job is over. */
struct head_job *job_with_id(uint32_t id);

/* Reads a job id and a rank. Returns NULL, with `body->failed` set, if they are invalid. Returns NULL without
 * that if the job is over: the message then comes from a process that one of its ranks has left behind. */
struct head_job *job_read_rank(struct vb_reader *body, uint32_t *rank);

void job_free(struct head_job *job);

/* A timer may fire after its job is freed, so it carries the job's id. job_of_timer then gives NULL. */
void job_after(const struct head_job *job, uint64_t milliseconds, event_callback_fn function);
struct head_job *job_of_timer(void *argument);

/* Decides failures, frees the jobs that are over, and ends mpirun after the last. */
void jobs_update(void);

/* "rank 3 on b", or "rank 3 of spawned job 1 on b". Valid until the next call. */
const char *job_name_rank(const struct head_job *job, uint32_t rank);

void job_note_exit(struct head_job *job, uint32_t rank, int exit_status);

/* How a rank has ended. The caller frees it. */
char *job_describe_exit(const struct head_job *job, uint32_t rank, uint32_t pid, int status);
bool jobs_handle_message(struct tree_message *message);

/* requests.c */
bool requests_handle_message(struct tree_message *message);
void requests_serve(struct head_job *job, uint32_t rank, struct vb_reader *request,
                    struct requester requester);
void requests_answer(struct requester requester, vb_status status, const char *text);

/* singleton.c. Only the first three need mpirun to have been started by a singleton. */

/* Files that the singleton has open by chance must not stay open here: a pipe's reader would never see its
 * end. */
void singleton_close_inherited_files(void);

/* Takes over the spec, from which spawned jobs inherit, and makes the singleton job 0. That job counts no
 * running rank, and lasts as long as mpirun. */
void singleton_adopt(struct job_spec *spec);

/* Frees `answer`. */
void singleton_answer(struct vb_writer *answer);

bool job_is_singleton(const struct head_job *job);

/* While it may, mpirun stays even if no job runs. */
bool singleton_may_spawn(void);

/* When mpirun fails, decides whether the singleton ends with it. singleton_finish then tells it so, after the
 * last output. */
void singleton_note_failure(void);
void singleton_finish(void);

/* names.c */

/* Answers the requester later. */
void names_serve(struct requester requester, enum vb_request_kind kind, const char *service,
                 const char *port);

/* Unpublishes the ranks' names, and stops the loop. */
void names_withdraw_and_stop(void);

/* output.c */
void output_open(void);

/* Gives a new daemon its credit. */
void output_open_window(struct node *node);
bool output_handle_message(struct tree_message *message);

/* Queues a message of mpirun's own for standard error, behind the ranks' output, and frees it. */
void output_print(char *text);
void output_print_as(const char *origin, char *text);
size_t output_backlog(void);
uint64_t output_progress(void);

/* input.c */
void input_open(const struct job_spec *spec);
void input_forget_node(uint32_t node);
bool input_handle_credit(struct tree_message *message);

/* signals.c */
const int *signals_to_catch(void);
void signals_handle(int number);

/* Every daemon passes on the SIGQUIT of one scancel, and mpirun may get it too. */
void signals_handle_quit(bool from_daemon);

/* stalls.c */

enum stall_cause { STALLS_ASKED_FOR, STALLS_UNASKED };

/* Asks the ranks what they wait for, prints it under the heading, and then calls `then` unless it is NULL. */
void stalls_collect(char *heading, enum stall_cause cause, void (*then)(void));
void stalls_forget(struct head_job *job);
bool stalls_handle_report(struct head_job *job, uint32_t rank, struct vb_reader *report);
bool stalls_handle_stack(struct head_job *job, uint32_t rank, struct vb_reader *body);

/* Prints a report that lacks only some stacks, without waiting for them. */
void stalls_flush(void);

/* Reads a VB_REQUEST_STALL after its "asked for?", up to its details. */
struct stall *stalls_read(struct vb_reader *report, uint32_t job_size);

/* node_report.c: in place of run_head, with the arguments of pmi/protocol/stacks.h. */
int print_stack(const char *heading, const char *stack, const char *details);
int report_node(char **arguments);

/* explain.c */

struct stall {
    char *call, *awaited, *unmatched;
    uint32_t seconds, *ranks, rank_count;
};

/* Appends a summary of the job's stall reports. */
void explain_stalls(const struct head_job *job, struct vb_writer *text);
