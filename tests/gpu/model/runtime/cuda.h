/* Lets a program that was written for the toolkit find the model's declarations of the driver. */
#pragma once

#include "../driver_api.h"
