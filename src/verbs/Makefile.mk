if HAVE_VERBS
libverbena_la_SOURCES += \
	src/verbs/channel/attach.c src/verbs/channel/attach.h \
	src/verbs/channel/channel.h \
	src/verbs/channel/cm_events.c src/verbs/channel/cm_events.h \
	src/verbs/channel/completion.c src/verbs/channel/completion.h \
	src/verbs/channel/endpoint.h \
	src/verbs/channel/error.c src/verbs/channel/error.h \
	src/verbs/channel/interface.h \
	src/verbs/channel/probe.c src/verbs/channel/probe.h \
	src/verbs/channel/qp.h \
	src/verbs/channel/qp_table.c src/verbs/channel/qp_table.h \
	src/verbs/channel/rail.c src/verbs/channel/rail.h \
	src/verbs/channel/record.h \
	src/verbs/channel/ring.c src/verbs/channel/ring.h \
	src/verbs/channel/send_buffer.c src/verbs/channel/send_buffer.h \
	src/verbs/channel/setup.c src/verbs/channel/setup.h \
	src/verbs/channel/srq.c src/verbs/channel/srq.h \
	src/verbs/channel/unacknowledged.c src/verbs/channel/unacknowledged.h \
	src/verbs/cm/admission.c src/verbs/cm/admission.h \
	src/verbs/cm/ah_cache.c src/verbs/cm/ah_cache.h \
	src/verbs/cm/channel.c src/verbs/cm/channel.h \
	src/verbs/cm/cm.h \
	src/verbs/cm/handshake.c src/verbs/cm/handshake.h \
	src/verbs/cm/interfaces.c src/verbs/cm/interfaces.h \
	src/verbs/cm/keepalive_byte.c src/verbs/cm/keepalive_byte.h \
	src/verbs/cm/queue.c src/verbs/cm/queue.h \
	src/verbs/cm/rail_choice.c src/verbs/cm/rail_choice.h \
	src/verbs/cm/rdmacm.c \
	src/verbs/cm/rdmacm_listener.c src/verbs/cm/rdmacm_listener.h \
	src/verbs/cm/requests.c src/verbs/cm/requests.h \
	src/verbs/cm/table.c src/verbs/cm/table.h \
	src/verbs/cm/thread.c src/verbs/cm/thread.h \
	src/verbs/cm/ud.c \
	src/verbs/cm/ud_message.h \
	src/verbs/cm/ud_qp.c src/verbs/cm/ud_qp.h \
	src/verbs/cm/wire.h \
	src/verbs/connection/disconnect.c src/verbs/connection/disconnect.h \
	src/verbs/connection/eviction.c src/verbs/connection/eviction.h \
	src/verbs/connection/keepalive.c src/verbs/connection/keepalive.h \
	src/verbs/connection/lifecycle.c src/verbs/connection/lifecycle.h \
	src/verbs/connection/release.c src/verbs/connection/release.h \
	src/verbs/data/arm.c src/verbs/data/arm.h \
	src/verbs/data/control.c src/verbs/data/control.h \
	src/verbs/data/cq.c src/verbs/data/cq.h \
	src/verbs/data/rdma.c src/verbs/data/rdma.h \
	src/verbs/data/receive.c src/verbs/data/receive.h \
	src/verbs/data/replay.c src/verbs/data/replay.h \
	src/verbs/data/ring_policy.c src/verbs/data/ring_policy.h \
	src/verbs/data/send.c src/verbs/data/send.h \
	src/verbs/data/stripe.c src/verbs/data/stripe.h \
	src/verbs/device/hca.c src/verbs/device/hca.h \
	src/verbs/device/limits.c src/verbs/device/limits.h \
	src/verbs/device/path.c src/verbs/device/path.h \
	src/verbs/device/query.c src/verbs/device/query.h \
	src/verbs/device/selection.c src/verbs/device/selection.h \
	src/verbs/mr/cache.c src/verbs/mr/cache.h \
	src/verbs/mr/monitor.c src/verbs/mr/monitor.h \
	src/verbs/mr/mr.c src/verbs/mr/mr.h \
	src/verbs/mr/table.c src/verbs/mr/table.h \
	src/verbs/port_report.c \
	src/verbs/rails.c src/verbs/rails.h \
	src/verbs/verbs.c src/verbs/verbs.h
libverbena_la_LIBADD += $(VERBS_LIBS)

unit_sources += tests/unit/verbs/limits.c tests/unit/verbs/path.c tests/unit/verbs/rail_choice.c \
	tests/unit/verbs/selection.c

# Programs that drive the bare transport, on the adapter model and in the lab.
check_PROGRAMS += tests/verbs/deaths tests/verbs/failures tests/verbs/operations tests/verbs/packets \
	tests/verbs/registration tests/verbs/replay tests/verbs/strays tests/verbs/wakeups tests/verbs/workers
tests_verbs_deaths_SOURCES = tests/verbs/deaths.c tests/verbs/bare.h
tests_verbs_deaths_LDADD = libverbena.la
tests_verbs_failures_SOURCES = tests/verbs/failures.c tests/verbs/bare.h
tests_verbs_failures_LDADD = libverbena.la
tests_verbs_operations_SOURCES = tests/verbs/operations.c tests/verbs/bare.h
tests_verbs_operations_LDADD = libverbena.la
tests_verbs_packets_SOURCES = tests/verbs/packets.c tests/verbs/bare.h
tests_verbs_packets_LDADD = libverbena.la
tests_verbs_registration_SOURCES = tests/verbs/registration.c tests/verbs/bare.h tests/verbs/container.h
tests_verbs_registration_LDADD = libverbena.la
tests_verbs_replay_SOURCES = tests/verbs/replay.c tests/verbs/bare.h
tests_verbs_replay_LDADD = libverbena.la
tests_verbs_strays_SOURCES = tests/verbs/strays.c tests/verbs/bare.h
tests_verbs_strays_LDADD = libverbena.la
tests_verbs_wakeups_SOURCES = tests/verbs/wakeups.c tests/verbs/bare.h
tests_verbs_wakeups_LDADD = libverbena.la
tests_verbs_workers_SOURCES = tests/verbs/workers.c tests/verbs/bare.h
tests_verbs_workers_LDADD = libverbena.la
endif
