#include "base/status.h"

const char *bnp_status_message(bnp_status status)
{
    switch (status) {
    case BNP_OK:
        return "success";
    case BNP_ERROR_NO_MEMORY:
        return "out of memory";
    case BNP_ERROR_MODEL:
        return "a parameter or prior of the model is out of range";
    case BNP_ERROR_DATA:
        return "the data have an empty group, too many rows, or a value that is out of range";
    case BNP_ERROR_ARGUMENT:
        return "an argument is out of range, or does not match the object it is used with";
    case BNP_ERROR_INSTRUCTION_SET:
        return "the instruction set is not one that this build can use on this processor";
    case BNP_ERROR_STATE:
        return "the saved state is damaged, or belongs to another model or other data";
    case BNP_ERROR_RANGE:
        return "a number overflowed: the priors are too extreme, what was saved is damaged, or a "
               "density of many columns is too large and only its logarithm can be had";
    }
    return "unknown status";
}
