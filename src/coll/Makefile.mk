libverbena_la_SOURCES += \
	src/coll/aggregation.c src/coll/aggregation.h \
	src/coll/call.c src/coll/call.h \
	src/coll/consensus.c src/coll/consensus.h \
	src/coll/forwarding.c src/coll/forwarding.h \
	src/coll/request.c src/coll/request.h \
	src/coll/switch_exchange.c src/coll/switch_exchange.h \
	src/coll/team.c src/coll/team.h \
	src/coll/algorithms/algorithms.h \
	src/coll/algorithms/alltoall.c \
	src/coll/algorithms/circulant.c src/coll/algorithms/circulant.h \
	src/coll/algorithms/circulant_flow.c \
	src/coll/algorithms/circulant_schedule.c \
	src/coll/algorithms/doubling.c \
	src/coll/algorithms/exchange.h \
	src/coll/algorithms/gather.c \
	src/coll/algorithms/gatherv.c \
	src/coll/algorithms/intercomm.c \
	src/coll/algorithms/multileader.c \
	src/coll/algorithms/neighbor.c src/coll/algorithms/neighbor.h \
	src/coll/algorithms/neighbor_node_aware.c \
	src/coll/algorithms/node_aware.c \
	src/coll/algorithms/reduction.c \
	src/coll/algorithms/ring.c \
	src/coll/algorithms/rooted.c \
	src/coll/algorithms/tree.c src/coll/algorithms/tree.h \
	src/coll/algorithms/tree_flow.c \
	src/coll/algorithms/tree_of_switches.c \
	src/coll/check/check.c src/coll/check/check.h \
	src/coll/check/signature.c src/coll/check/signature.h \
	src/coll/exec/context.h \
	src/coll/exec/execution.c src/coll/exec/execution.h \
	src/coll/exec/pending_step.c src/coll/exec/pending_step.h \
	src/coll/exec/persistent_rdma.c src/coll/exec/persistent_rdma.h \
	src/coll/exec/provider.c src/coll/exec/provider.h \
	src/coll/exec/scratch.c src/coll/exec/scratch.h \
	src/coll/exec/send_copy.c src/coll/exec/send_copy.h \
	src/coll/exec/shm_bcast.c src/coll/exec/shm_bcast.h \
	src/coll/exec/shm_bcast_buffer.c src/coll/exec/shm_bcast_buffer.h \
	src/coll/exec/shm_bcast_wakeup.c src/coll/exec/shm_bcast_wakeup.h \
	src/coll/exec/short_step.h \
	src/coll/plan/arguments.h \
	src/coll/plan/block.h \
	src/coll/plan/collective.h \
	src/coll/plan/domains.c src/coll/plan/domains.h \
	src/coll/plan/domains_init.c \
	src/coll/plan/hash.h \
	src/coll/plan/plan.c src/coll/plan/plan.h \
	src/coll/plan/planner.c src/coll/plan/planner.h \
	src/coll/plan/rank_map.c src/coll/plan/rank_map.h \
	src/coll/select/catalogue.c src/coll/select/catalogue.h \
	src/coll/select/choice_cache.c src/coll/select/choice_cache.h \
	src/coll/select/cost.h \
	src/coll/select/cost_constants.c \
	src/coll/select/cost_constants.h \
	src/coll/select/cost_of_circulants.c \
	src/coll/select/cost_of_exchanges.c \
	src/coll/select/cost_of_gathers.c \
	src/coll/select/cost_of_round.h \
	src/coll/select/cost_of_trees.c \
	src/coll/select/plan_cache.c src/coll/select/plan_cache.h \
	src/coll/select/rules.c \
	src/coll/select/select.c src/coll/select/select.h \
	src/coll/select/size_class.h \
	src/coll/select/switches.c src/coll/select/switches.h \
	src/coll/select/tuning.c src/coll/select/tuning.h

unit_sources += \
	tests/unit/coll/consensus.c \
	tests/unit/coll/costs.c \
	tests/unit/coll/domains.c \
	tests/unit/coll/interpreter.c \
	tests/unit/coll/interpreter.h \
	tests/unit/coll/plans.c \
	tests/unit/coll/resizing.c \
	tests/unit/coll/rules.c \
	tests/unit/coll/trial.c \
	tests/unit/coll/trial.h

check_PROGRAMS += tests/collectives/wrap
tests_collectives_wrap_SOURCES = tests/collectives/wrap.c
tests_collectives_wrap_LDADD = libverbena.la

check_PROGRAMS += tests/collectives/failed_transfer
tests_collectives_failed_transfer_SOURCES = tests/collectives/failed_transfer.c
tests_collectives_failed_transfer_LDADD = libverbena.la
