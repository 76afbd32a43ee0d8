#include "include/bnpfast.h"

const char *bnp_version(void)
{
    return BNP_VERSION;
}
