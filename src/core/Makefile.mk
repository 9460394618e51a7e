libverbena_la_SOURCES += \
	src/core/p2p/claims.h \
	src/core/p2p/coll_message.c src/core/p2p/coll_message.h \
	src/core/p2p/eager.c \
	src/core/p2p/match.c src/core/p2p/match.h \
	src/core/p2p/match_unexpected.c \
	src/core/p2p/prefault.c src/core/p2p/prefault.h \
	src/core/p2p/protocol.h \
	src/core/p2p/pull.c src/core/p2p/pull.h \
	src/core/p2p/rendezvous.c src/core/p2p/rendezvous.h \
	src/core/p2p/rendezvous_cma.c \
	src/core/p2p/rendezvous_copy.c \
	src/core/p2p/rendezvous_eager.c \
	src/core/p2p/rendezvous_rdma.c \
	src/core/p2p/running.c src/core/p2p/running.h \
	src/core/p2p/short_path.h \
	src/core/p2p/sweep.c src/core/p2p/sweep.h \
	src/core/p2p/transfer.c src/core/p2p/transfer.h \
	src/core/p2p/unexpected.c \
	src/core/rma/cma.h \
	src/core/rma/origin.c \
	src/core/rma/protocol.h \
	src/core/rma/region.c src/core/rma/region.h \
	src/core/rma/rma.h \
	src/core/rma/target.c \
	src/core/rma/update.c src/core/rma/update.h \
	src/core/worker/backlog.c src/core/worker/backlog.h \
	src/core/worker/context.h \
	src/core/worker/failure.c src/core/worker/failure.h \
	src/core/worker/ids.c src/core/worker/ids.h \
	src/core/worker/packet.h \
	src/core/worker/peer.c src/core/worker/peer.h \
	src/core/worker/peer_queues.c src/core/worker/peer_queues.h \
	src/core/worker/progress.c src/core/worker/progress.h \
	src/core/worker/queue.c src/core/worker/queue.h \
	src/core/worker/small_blocks.h \
	src/core/worker/worker.c src/core/worker/worker.h \
	src/core/allocate.c src/core/allocate.h \
	src/core/closures.c src/core/closures.h \
	src/core/connecting.c src/core/connecting.h \
	src/core/context_view.c src/core/context_view.h \
	src/core/deaths.c src/core/deaths.h \
	src/core/finalize_barrier.c src/core/finalize_barrier.h \
	src/core/foreign.c src/core/foreign.h \
	src/core/group.c src/core/group.h \
	src/core/peer_address.c src/core/peer_address.h \
	src/core/peer_table.c src/core/peer_table.h \
	src/core/progress_thread.c src/core/progress_thread.h \
	src/core/ranges.c src/core/ranges.h \
	src/core/request.c src/core/request.h \
	src/core/runtime.c src/core/runtime.h \
	src/core/stall.c src/core/stall.h \
	src/core/wireup.c src/core/wireup.h \
	src/core/workers.c src/core/workers.h

unit_sources += \
	tests/unit/core/failures.c \
	tests/unit/core/peers.c \
	tests/unit/core/prefault.c \
	tests/unit/core/protocols.c \
	tests/unit/core/pull.c \
	tests/unit/core/queue.c \
	tests/unit/core/rma.c \
	tests/unit/core/scripted.c tests/unit/core/scripted.h \
	tests/unit/core/small_blocks.c
