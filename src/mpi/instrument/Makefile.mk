libverbena_la_SOURCES += \
	src/mpi/instrument/annotation.c src/mpi/instrument/annotation.h \
	src/mpi/instrument/awaited.c src/mpi/instrument/awaited.h \
	src/mpi/instrument/call.c src/mpi/instrument/call.h \
	src/mpi/instrument/check/accesses.c src/mpi/instrument/check/accesses.h \
	src/mpi/instrument/check/buffers.c src/mpi/instrument/check/buffers.h \
	src/mpi/instrument/check/check.c src/mpi/instrument/check/check.h \
	src/mpi/instrument/check/deadlock.c src/mpi/instrument/check/deadlock.h \
	src/mpi/instrument/check/held_send.c src/mpi/instrument/check/held_send.h \
	src/mpi/instrument/check/leaks.c src/mpi/instrument/check/leaks.h \
	src/mpi/instrument/check/messages.c src/mpi/instrument/check/messages.h \
	src/mpi/instrument/check/ranges.h \
	src/mpi/instrument/check/warning.c src/mpi/instrument/check/warning.h \
	src/mpi/instrument/check/window_log.c src/mpi/instrument/check/window_log.h \
	src/mpi/instrument/instrument.c src/mpi/instrument/instrument.h \
	src/mpi/instrument/label.c src/mpi/instrument/label.h \
	src/mpi/instrument/memory_checkers.c src/mpi/instrument/memory_checkers.h \
	src/mpi/instrument/operation.c src/mpi/instrument/operation.h \
	src/mpi/instrument/profile/count.h \
	src/mpi/instrument/profile/findings.c \
	src/mpi/instrument/profile/json.c \
	src/mpi/instrument/profile/port_errors.c src/mpi/instrument/profile/port_errors.h \
	src/mpi/instrument/profile/profile.c src/mpi/instrument/profile/profile.h \
	src/mpi/instrument/profile/summary.h \
	src/mpi/instrument/profile/text.c \
	src/mpi/instrument/records.c src/mpi/instrument/records.h \
	src/mpi/instrument/region.c src/mpi/instrument/region.h \
	src/mpi/instrument/report_file.c src/mpi/instrument/report_file.h \
	src/mpi/instrument/tally.c src/mpi/instrument/tally.h \
	src/mpi/instrument/ticks.c src/mpi/instrument/ticks.h \
	src/mpi/instrument/trace/chrome.c src/mpi/instrument/trace/chrome.h \
	src/mpi/instrument/trace/clock.c src/mpi/instrument/trace/clock.h \
	src/mpi/instrument/trace/event.h \
	src/mpi/instrument/trace/record.c \
	src/mpi/instrument/trace/trace.c src/mpi/instrument/trace/trace.h \
	src/mpi/instrument/tree.c src/mpi/instrument/tree.h \
	src/mpi/instrument/waiting.c src/mpi/instrument/waiting.h

# The profile's page, as a string literal.
generated/profile_page.inc: $(srcdir)/src/mpi/instrument/profile/page.html
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(SED) 's/[\\"]/\\&/g; s/.*/"&\\n"/' $< >$@

BUILT_SOURCES += generated/profile_page.inc
CLEANFILES += generated/profile_page.inc
EXTRA_DIST += src/mpi/instrument/profile/page.html
