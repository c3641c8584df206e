/* file_tree.h: one temporary directory for each test, to stand for the root of a file system. */
#ifndef TESTS_HARDWARE_FILE_TREE_H
#define TESTS_HARDWARE_FILE_TREE_H

const char *tree_root(void);
/* Writes a file at an absolute path under the root, with any directories that it needs. */
void tree_write(const char *path, const char *content);
/* The next use starts an empty tree. */
void tree_remove(void);

#endif
