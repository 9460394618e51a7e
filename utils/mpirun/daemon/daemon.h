/* The daemon on each node: it starts the node's ranks, is their PMIx server, and forwards their standard
 * streams. */
#pragma once

#include "base/list.h"
#include "mpirun/attach.h"
#include "mpirun/inspect.h"
#include "mpirun/job/spec.h"
#include "mpirun/tree/modex.h"
#include "mpirun/tree/tree.h"
#include "mpirun/tree/worker.h"
#include "pmi/protocol/death_log.h"

#include <hwloc.h>
#include <pmix_server.h>

/* A job that has ranks on this node. */
struct local_job {
    struct vb_link link;
    struct job_spec spec;
    struct local_process *processes;
    uint32_t size;
    uint32_t fence_request_id;    /* 0 unless a fence is under way */
    uint32_t fence_arrivals;      /* at the socket server */
    struct vb_writer description; /* the answer to VB_FRAME_DESCRIBE */
    int address_file;             /* which its ranks share; open while the job is registered */
    bool registered;              /* with the servers */
    bool killed;                  /* by MESSAGE_KILL_JOB, while other jobs go on */

    struct vb_death_log_file death_log; /* open while a fault-tolerant job is registered */
    bool is_watched;                    /* a rank has asked for that file */
    uint32_t fenced_count;              /* its processes that are `is_fenced` */

    struct command *commands; /* one for each program; those with no rank here stay empty */
    bool starting;            /* its ranks are yet to be forked */
    bool stopped;             /* SIGTSTP has come meanwhile */
    bool preparing;           /* the worker has the job, and alone may touch `commands` */
    bool forgotten;           /* it is to be freed when the worker has done with it */
    struct task preparation;
    struct vb_failure preparation_failure;
};

/* What a rank's process does between fork and exec, where it is not for the daemon to wait. */
enum start_step { STEP_OPEN_STDOUT, STEP_OPEN_STDERR, STEP_ENTER_DIRECTORY, STEP_EXEC };

/* In shared memory: the child writes it, and the daemon reads it. */
struct start_progress {
    _Atomic enum start_step step;
    int error; /* errno, if that step has failed */
};

/* The process of one rank on this node. */
struct local_process {
    struct local_job *job;
    struct command *command;
    uint32_t rank;
    bool forked;
    int input;      /* the pipe from which it reads mpirun's input, until the job's ranks are forked; or -1 */
    pid_t pid;      /* 0 unless it runs; also its process group */
    bool is_traced; /* until its exec, for a debugger */
    struct mpi_process mpi; /* as it has introduced itself; zeroed until then */
    struct stream *streams[2];
    struct start_progress *progress;
    struct vb_writer addresses; /* the list that it has committed to the socket server */
    pid_t reaped_pid;           /* with `wait_status`, from when it is reaped until that is reported */
    int wait_status;

    /* In a fault-tolerant job. */
    struct event *mpi_watch; /* on a pidfd, while a process that a wrapper has started is the rank */
    pid_t watched_pid;       /* that process; it stays set afterwards */
    bool is_fenced;          /* it has reached the fence of MPI_Finalize, or has ended */
};

/* What all the ranks of one program on this node have in common. */
struct command {
    char *executable, *directory;
    bool is_elf;
    bool may_load_foreign_mpi; /* neither its libraries nor --abi tell which MPI it uses */
    char *shm_directory;       /* VERBENA_SHM_DIRECTORY, or NULL */
    struct strings environment;
};

/* daemon.c */
int run_daemon(bool attaches);

/* Exits if MESSAGE_FINISH has come and every rank, stream and child daemon has ended. Called whenever one of
 * those ends. */
void daemon_check_done(void);

/* Whether MESSAGE_FINISH has come. */
bool daemon_is_finishing(void);

/* Kills the ranks, and exits. */
_Noreturn void daemon_abort(void);

/* Registers a directory from which the shared-memory files of dead ranks are to be removed. */
void daemon_watch_shm_directory(const char *directory);

/* The CPUs that this daemon inherited, as a topology. */
extern hwloc_topology_t node_topology;

/* Whether srun has started this daemon. */
extern bool under_slurm;

/* The environment that this daemon inherited. */
extern struct strings node_environment;

/* watchdog.c */

/* Forks, and returns in the child, which is the daemon. The parent becomes the watchdog: it waits for the
 * daemon to end, kills what is left, and exits. */
void watchdog_fork(void);

/* Kills every descendant, and waits until all are dead. Returns false if one could not be found or signalled.
 */
bool kill_descendants(void);

/* The same, but spares a process that has left our session or ignores SIGHUP, as under setsid or nohup, with
 * its own descendants. */
void kill_attached_descendants(void);

/* lease.c. Only the daemon of a fault-tolerant job starts a lease. Any daemon may call the rest. */

/* Before the watchdog is forked. That may then call the next two. */
void lease_share_with_watchdog(void);
bool lease_is_held(void);
void lease_report_ranks_gone(void);

/* Returns the incarnation. */
uint32_t lease_start(void);
bool lease_handle_grant(struct vb_reader *body);
void lease_note_signal(int number);

/* Calls mpirun, to become its child. Returns false if this daemon may not outlive its parent. */
bool lease_replace_lost_parent(void);

/* Once no rank is left, the daemon may take its time. */
void lease_end(void);

/* attach.c */

/* Forks into the background, and returns the socket that leads to this daemon's parent. */
int attach_connect_to_parent(void);

/* In place of starting them. */
void attach_await_ranks(struct local_job *job);

/* On mpirun's node, blocks until mpirun has exited. Slurm would kill it once we have let our ranks exit. */
void attach_await_head(void);

/* callback.c */

/* Calls mpirun as VERBENA_CALLBACK says, and returns the socket that leads to this daemon's parent. */
int connect_to_parent(const char *callback);
int connect_to_attached_parent(const struct vb_attach_request *request);

/* local_jobs.c */
bool local_jobs_handle_spec(struct vb_reader *body);
struct local_job *local_job_with_id(uint32_t id);
struct local_job *local_job_named(const char *name);
struct local_process *local_job_process(const struct local_job *job, uint32_t rank); /* NULL if not here */
void local_jobs_for_each(void (*function)(struct local_job *job));
void local_jobs_reaped(pid_t pid, int status);

/* Tells mpirun of a process that has been reaped. */
void local_jobs_post_exit(struct local_process *process);

/* Ends one job's ranks with the signal. */
void local_job_kill(struct local_job *job, int number);

/* Frees the job. mpirun asks for this once its ranks have exited on every node. */
void local_job_forget(struct local_job *job);
void local_job_free(struct local_job *job);

/* Frees `text`. */
void local_job_report_cannot_start(const struct local_job *job, int exit_status, char *text);

/* Reports each rank that has not been forked as having ended with that status. */
void local_job_report_unstarted(const struct local_job *job, int wait_status);

/* Signals the ranks of one job, or with NULL of all. */
void local_jobs_signal(const struct local_job *only, int number);

/* Includes those that are yet to be forked. */
uint32_t local_jobs_running_ranks(void);

/* log_files.c */

/* Does nothing for a job that is not fault-tolerant. */
vb_status log_files_open(struct local_job *job);
bool log_files_handle_entries(struct vb_reader *body);

/* kills.c */
bool kills_handle_check(struct vb_reader *body);
bool kills_handle_command(struct vb_reader *body);

/* watch.c */

/* The process with that id starts MPI as this rank. */
vb_status watch_rank(struct local_process *process, pid_t pid);

/* The same for one that is not our child, without asking whether the rank may start MPI. */
vb_status watch_process(struct local_process *process, pid_t pid);

/* Returns whether the rank has such a process. */
bool watch_signal(const struct local_process *process, int number);

/* Reports a rank of srun's as having exited, though it still waits for us to. */
void watch_let_leave(struct local_process *process);

/* fence.c */

/* The fence need not wait for this rank any more. Its end has been reported first. Does nothing for a job
 * that is not fault-tolerant. */
void fence_count_rank(struct local_process *process);

/* start.c */
extern struct worker preparer;

void start_begin(struct local_job *job);

/* For a job that is `starting`. */
void start_handle_signal(struct local_job *job, int number);

/* command.c. command_prepare may block on a file system. A failure's status is the job's exit status. */
enum { EXIT_NOT_RUNNABLE = 126, EXIT_NOT_FOUND = 127 };
vb_status command_prepare(struct command *command, const struct job_spec *spec,
                          const struct program *program);
void command_free(struct command *command);

/* The path that command_prepare has looked at last. Any thread may call it; the caller frees the result. */
char *command_awaited_path(void);

/* limits.c */

/* Called first, before any thread is started or any file is opened. */
void limits_adjust(void);

/* Fails unless the job's ranks can be served with the descriptors that this daemon may still open. */
vb_status limits_check_files(const struct local_job *job);
bool limits_allow_server_files(void);
vb_status limits_check_server_threads(void);

/* In a new rank: restores what the daemon inherited, and has exec close what it has opened since. */
void limits_restore(const struct job_spec *spec);

/* linkage.c */

/* The shared libraries of a command's executable. A script has none. */
struct libraries {
    struct strings names, missing; /* sonames; those that cannot be found are in both */
    char *loader;                  /* its ELF interpreter, or NULL */
};

/* The first lists those that the executable itself names, and the second adds those that they need in turn.
 */
struct libraries libraries_named_by(struct command *command);
void libraries_add_indirect(struct libraries *libraries, const struct command *command);
void libraries_free(struct libraries *libraries);

/* Checks which MPI the executable is linked to, and adds to the environment what its ABI needs. */
vb_status linkage_prepare(struct command *command, enum abi abi);

/* The value of --abi that stands in for the library with that file name, or NULL. */
const char *linkage_abi_name(const char *library);

/* foreign_mpi.c */

/* Called when the job's ranks have been forked. */
void foreign_mpi_watch(const struct local_job *job);

/* bind.c */

/* Starts the job's ranks, each bound as its spec says. */
vb_status bind_and_start_ranks(struct local_job *job);

/* process.c */

vb_status process_start(struct local_process *process);
void process_signal(const struct local_process *process, int number); /* with its group, if it runs */
bool process_is_before_exec(const struct local_process *process);

/* The file or directory of the step that the process has reached. The caller frees it. */
char *process_current_path(const struct local_process *process);

/* If the process has exited because one of those steps failed, tells mpirun why. */
void process_report_start_error(const struct local_process *process);

/* process_ids.c */

/* Tells mpirun the ids of the job's ranks, once all have been forked and none is traced. */
void process_ids_report(const struct local_job *job);

/* A traced rank has stopped with that signal. */
void process_ids_handle_stop(struct local_process *process, int number);

/* The process that has started MPI for this rank. */
void process_ids_introduce(struct local_process *process, struct mpi_process mpi);

/* stacks.c */
bool stacks_handle_request(struct vb_reader *body);

/* streams.c */

/* Makes a rank's standard files, but for those of --output-filename. The caller closes its own copies of
 * `files`; unused ones are -1. */
vb_status streams_open(struct local_process *process, int files[3]);

/* Forwards the output that an exited rank has left in its pipes, even without credit. */
void streams_drain(struct local_process *process);
void streams_drain_all(void);

/* Lets the streams outlive the rank, since its children may keep them open. */
void streams_detach(struct local_process *process);
bool streams_are_open(void);
bool streams_handle_credit(struct vb_reader *body);

/* stdin.c */

/* Returns the end that the rank reads, or -1. */
int stdin_open(void);
bool stdin_handle_data(struct vb_reader *body);

/* server.c */
vb_status server_start(void);
vb_status server_register(struct local_job *job, uint32_t ranks_per_cpu);
void server_deregister(const struct local_job *job);
bool server_has_started(void);
vb_status server_add_variables(const struct local_process *process, struct strings *environment);
void server_request_stall_reports(void);

/* daemon_socket.c */

/* Does nothing once it has succeeded. It comes after the start of the PMIx server. */
vb_status daemon_socket_open(void);
void daemon_socket_add_variable(struct strings *environment);

/* Sends it to a rank that has not inherited it, behind the message. Frees that. */
void daemon_socket_hand_over(int socket, struct vb_writer *message);

/* In a new rank, after limits_restore. */
void daemon_socket_keep_across_exec(void);

/* socket_server.c */

/* Added to a rank in the modex, it asks for that rank's list from the socket server, and not from PMIx. */
enum { MODEX_OF_SOCKET_SERVER = 1 << 30 };
_Static_assert((long)RANKS_MAX <= MODEX_OF_SOCKET_SERVER, "no rank has that bit");

/* Takes over the socket. */
void socket_server_accept(struct local_process *process, int socket);

/* Answers what waits under that request id, if anything does. */
void socket_server_complete(uint32_t request_id, uint32_t status, const void *bytes, size_t length);

/* Calls modex_answer once the rank has committed its list. */
void socket_server_request_list(uint32_t job_id, uint32_t rank);
void socket_server_request_stall_reports(void);
void socket_server_forget(struct local_job *job);

/* upcalls.c */
uint32_t upcalls_new_request_id(void);

/* Sends a rank's request to mpirun, unless the daemon answers it. It waits under that id at either server. */
void upcalls_pass_on_request(struct local_job *job, uint32_t rank, uint32_t request_id,
                             struct vb_reader request);
void upcalls_answer(uint32_t request_id, const void *bytes, size_t length);
extern pmix_server_module_t upcall_table;
extern const struct modex_server upcalls_modex_server;
bool upcalls_handle_message(struct tree_message *message);

/* Drops the job's PMIx upcalls that still wait for an answer. */
void upcalls_forget(const struct local_job *job);
