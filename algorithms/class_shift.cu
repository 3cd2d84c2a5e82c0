#include "algorithms/class_shift.hpp"
#include "algorithms/cuda/steps/launch.cuh"

namespace nms {
namespace {

template <class T>
__global__ void summarise_each_row(ShiftedRows<T> rows, BoxInput<T> input) {
  if (const int row = cuda::global_thread(); row < input.rows_in_use()) rows.summarise(input, row);
}

template <class T>
__global__ void shift_each_row(ShiftedRows<T> rows, BoxInput<T> input) {
  if (const int row = cuda::global_thread(); row < input.rows_in_use()) rows.shift(input, row);
}

}  // namespace

template <class T>
void ShiftedRows<T>::fill_on_gpu(const BoxInput<T>& input, Stream stream) const {
  if (slots_ > 0) {
    cuda::check(cudaMemsetAsync(images_, 0, slots_ * sizeof(ImageSummary), stream),
                "clearing the class shift's table");
    cuda::launch_per_row(summarise_each_row<T>, input.count, stream, *this, input);
  }
  cuda::launch_per_row(shift_each_row<T>, input.count, stream, *this, input);
}

template void ShiftedRows<float>::fill_on_gpu(const BoxInput<float>&, Stream) const;
template void ShiftedRows<double>::fill_on_gpu(const BoxInput<double>&, Stream) const;

}  // namespace nms
