/* Calls what `yolk build lora.toy` made. */

#include "lora.h"
#include "lora_check.h"

int main(void) {
  FillInputs();
  return lora(*x, *w, *a, *b, *out) != 0 || CountWrongResults() != 0;
}
