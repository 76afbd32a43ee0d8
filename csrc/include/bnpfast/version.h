/* Before 1.0, each minor release may change the layout of the structures. */
#ifndef BNPFAST_VERSION_H
#define BNPFAST_VERSION_H

#ifdef __cplusplus
extern "C" {
#endif

#define BNP_VERSION "0.2.0"

/* The BNP_VERSION that the library was built with. */
const char *bnp_version(void);

#ifdef __cplusplus
}
#endif

#endif
