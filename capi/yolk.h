/* yolk's C API: compile a Toy program once, and call it many times.
 *
 * Link with -lyolk. Any function may be called from any thread, and threads may
 * share an object until it is freed. What an accessor returns belongs to its
 * object. The functions that free accept NULL.
 */

#ifndef YOLK_H_
#define YOLK_H_

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using,readability-identifier-naming): this is C. */

/* The library's version, as "0.2.0". */
const char* yolk_version(void);

/* A function that can fail returns NULL on success. Otherwise it returns an
 * error, which the caller frees, and stores NULL in its last argument. */
typedef struct yolk_error yolk_error;

/* For a mistake in a program: "NAME:LINE:COLUMN: error: ...", then the line
 * and a caret. */
const char* yolk_error_message(const yolk_error* error);
void yolk_error_free(yolk_error* error);

enum {
  YOLK_F32 = 1,
  YOLK_F64 = 2,
  YOLK_BOOL = 0x11, /* One byte. In an input, any but 0 is true. */
  YOLK_I8 = 0x21,
  YOLK_I16 = 0x22,
  YOLK_I32 = 0x24,
  YOLK_I64 = 0x28,
  YOLK_U8 = 0x31,
  YOLK_U16 = 0x32,
  YOLK_U32 = 0x34,
  YOLK_U64 = 0x38
};

enum {
  YOLK_MAX_RANK = 32,
  /* An extent that may differ from call to call, as n does in X<n, 64>. */
  YOLK_ANY_EXTENT = -1
};

typedef struct yolk_type {
  int32_t dtype; /* One of the above. */
  int32_t rank;
  const int64_t* shape;
} yolk_type;

/* A parsed source text, and the options to compile it with. */
typedef struct yolk_program yolk_program;

/* `name` is what diagnostics call the source; it may be NULL. `options` is NULL
 * or a list that ends in NULL, of "NAME=VALUE" for the options in
 * docs/command-line.md, such as "threads=1", "math=strict" or
 * "rules=PATH". A switch is "true" or "false", as in "cache=false". */
yolk_error* yolk_parse(const char* name, const char* source, size_t source_size,
                       const char* const* options, yolk_program** program);
void yolk_program_free(yolk_program* program);

/* The parameters of main. Past the last one, name and type are NULL. So is the
 * type of a parameter that declares none. */
size_t yolk_num_parameters(const yolk_program* program);
const char* yolk_parameter_name(const yolk_program* program, size_t index);
const yolk_type* yolk_parameter_type(const yolk_program* program, size_t index);

/* Machine code for one choice of input types. It may outlive its program. */
typedef struct yolk_executable yolk_executable;

/* Takes one type per parameter, or none if all the parameters declare theirs.
 * An extent that has a name is then a size of each call. It is one too where a
 * type has YOLK_ANY_EXTENT for it, or under "symbolic=true". */
yolk_error* yolk_compile(const yolk_program* program,
                         const yolk_type* input_types, size_t num_input_types,
                         yolk_executable** executable);
void yolk_executable_free(yolk_executable* executable);

/* The sizes that each call is given. Past the last one, the name is NULL. */
size_t yolk_num_sizes(const yolk_executable* executable);
const char* yolk_size_name(const yolk_executable* executable, size_t index);

/* The outputs are main's results, then the arguments of `print` in order: the
 * library itself prints nothing. Past the last one, the type is NULL. */
size_t yolk_num_results(const yolk_executable* executable);
size_t yolk_num_outputs(const yolk_executable* executable);
const yolk_type* yolk_output_type(const yolk_executable* executable,
                                  size_t index);

/* Stores an output's shape in a call with these sizes. An extent that depends
 * on the inputs' elements, as that of x[x > 0] does, is still YOLK_ANY_EXTENT.
 */
yolk_error* yolk_output_shape(const yolk_executable* executable, size_t index,
                              const int64_t* sizes, size_t num_sizes,
                              int64_t* shape);

/* An output with such an extent is late: the call allocates it, and its buffer
 * is a yolk_array. The caller passes `data` to free(). It is NULL after an
 * error of the program's own. */
int yolk_output_is_late(const yolk_executable* executable, size_t index);
typedef struct yolk_array {
  void* data;
  int64_t shape[YOLK_MAX_RANK];
} yolk_array;

/* The compiler's warnings, or NULL past the last one. */
const char* yolk_warning(const yolk_executable* executable, size_t index);

/* Takes one row-major buffer per parameter and per output. `inputs` goes on
 * with the address of an int64_t for each size. It is an error if a size is
 * negative, if a buffer is NULL (unless it has no elements) or misaligned for
 * its element type, or if an output overlaps another buffer. The program's own
 * errors, such as an index out of range, have a position, and leave the outputs
 * unspecified. */
yolk_error* yolk_call(const yolk_executable* executable,
                      const void* const* inputs, size_t num_inputs,
                      void* const* outputs, size_t num_outputs);

/* The same, but the program's loops call `should_stop(context)` on this thread
 * many times a second. Unless it returns 0, the call ends with an error. */
yolk_error* yolk_call_until(const yolk_executable* executable,
                            const void* const* inputs, size_t num_inputs,
                            void* const* outputs, size_t num_outputs,
                            int (*should_stop)(void* context), void* context);

/* How many calls have failed a guard, and so computed the program, or a block
 * of it, as written. */
int64_t yolk_num_fallbacks(const yolk_executable* executable);

/* What `yolk explain` prints. The caller passes the text to free(). */
yolk_error* yolk_explain(const yolk_program* program,
                         const yolk_type* input_types, size_t num_input_types,
                         char** text);

/* NOLINTEND(modernize-use-using,readability-identifier-naming) */

#ifdef __cplusplus
}
#endif

#endif /* YOLK_H_ */
