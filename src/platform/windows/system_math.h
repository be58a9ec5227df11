/* Comes before every file of the library. MinGW replaces these functions of Windows with its own,
 * in which pow(10, -3) is not 0.001 and sin(pi) has five digits. So they get other link names,
 * which system_math.c leads to the originals. */
#ifndef FC_PLATFORM_WINDOWS_SYSTEM_MATH_H
#define FC_PLATFORM_WINDOWS_SYSTEM_MATH_H

#define FC_SYSTEM_MATH(X, Type, suffix)                                                            \
    X(Type, sin##suffix, (Type x), (x))                                                            \
    X(Type, cos##suffix, (Type x), (x))                                                            \
    X(Type, tan##suffix, (Type x), (x))                                                            \
    X(Type, pow##suffix, (Type x, Type y), (x, y))

#define FC_RENAME(Type, name, parameters, arguments)                                               \
    Type name parameters __asm__("fc_system_" #name);
FC_SYSTEM_MATH(FC_RENAME, double, )
FC_SYSTEM_MATH(FC_RENAME, float, f)

#endif
