/* Compiles lora.toy through the C API, and calls it. */

#include <stdio.h>
#include <yolk.h>

#include "lora_check.h"

int main(void) {
  char source[4096];
  FILE* file = fopen("lora.toy", "r");
  if (!file) return 1;
  const size_t size = fread(source, 1, sizeof source, file);
  fclose(file);

  FillInputs();
  const void* inputs[] = {x, w, a, b};
  void* outputs[] = {out};
  yolk_program* program = NULL;
  yolk_executable* executable = NULL;
  yolk_error* error = yolk_parse("lora.toy", source, size, NULL, &program);
  if (!error) error = yolk_compile(program, NULL, 0, &executable);
  if (!error) error = yolk_call(executable, inputs, 4, outputs, 1);
  if (error) fprintf(stderr, "%s\n", yolk_error_message(error));
  yolk_error_free(error);
  yolk_executable_free(executable);
  yolk_program_free(program);
  return CountWrongResults() != 0;
}
