/* weir/block.h: the memory in which weir.hpp keeps a task's callable. None of this is for programs
 * to use. Include <weir.h>. */
#ifndef WEIR_BLOCK_H
#define WEIR_BLOCK_H

/* Aligned as malloc's, but quick to free on another thread. NULL if memory is short. */
void *weir_block_allocate_(size_t size);
void weir_block_free_(void *block, size_t size);

#endif
