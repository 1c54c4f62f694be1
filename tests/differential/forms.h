// The kinds of expression that random programs are made of.

#ifndef YOLK_TESTS_DIFFERENTIAL_FORMS_H_
#define YOLK_TESTS_DIFFERENTIAL_FORMS_H_

#include <vector>

#include "tests/differential/writer.h"  // IWYU pragma: export

namespace yolk::differential {

std::vector<Form> ArithmeticForms();
std::vector<Form> ArrayForms();
std::vector<Form> FourierForms();
std::vector<Form> IntegerForms();
std::vector<Form> MatrixForms();
std::vector<Form> SizeForms();

}  // namespace yolk::differential

#endif  // YOLK_TESTS_DIFFERENTIAL_FORMS_H_
