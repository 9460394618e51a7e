/* The parts of verbena-info's output. */
#pragma once

#include <stdbool.h>

/* Each setting with its present value and what it does. */
void print_settings(void);

/* The manual's page, docs/settings.md. */
void print_settings_page(void);

/* The ports that are up, one DEVICE:PORT a line. */
void print_port_names(void);

/* Returns whether a job could use RDMA here. */
bool print_devices(void);

/* The cost model's constants in force, as lines of a tuning file. These two return false after an error. */
bool print_costs(void);

/* The model's choice and time for each call that standard input describes; see verbena-info(1). */
bool print_estimates(void);
