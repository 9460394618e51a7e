bin_PROGRAMS += utils/info/verbena-info
dist_man_MANS += utils/info/verbena-info.1
utils_info_verbena_info_LDADD = libverbena.la
utils_info_verbena_info_SOURCES = \
	utils/info/cost_model.c \
	utils/info/devices.c \
	utils/info/info.h \
	utils/info/main.c \
	utils/info/settings.c
