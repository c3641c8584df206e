/* assembly.h: what the assemblers for ELF and for Mach-O spell differently. */
#ifndef PLATFORM_ASSEMBLY_H
#define PLATFORM_ASSEMBLY_H

#ifdef __APPLE__
#define PUSH_TEXT_SECTION ".pushsection __TEXT,__text,regular,pure_instructions\n"
#define ELF_ONLY(directive)
#else
#define PUSH_TEXT_SECTION ".pushsection .text\n"
#define ELF_ONLY(directive) directive
#endif

#endif
