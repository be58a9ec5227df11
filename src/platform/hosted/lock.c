#include "platform/hosted/system.h"

enum { OPEN, TAKEN, AWAITED };

void fc_platform_lock(fc_lock *lock) {
    int expected = OPEN;
    if (atomic_compare_exchange_strong(&lock->state, &expected, TAKEN)) return;
    while (atomic_exchange(&lock->state, AWAITED) != OPEN) fc_system_wait(&lock->state, AWAITED);
}

void fc_platform_unlock(fc_lock *lock) {
    if (atomic_exchange(&lock->state, OPEN) == AWAITED) fc_system_wake(&lock->state, 1);
}
