// The kernels for other libraries' conventions, such as +1 or another tie order, and for a device
// count. They are in a file of their own so that they compile in parallel with tuned.cu.
#include "algorithms/cuda/tuned/paths.cuh"

namespace nms::cuda::tuned {

template void launch_path<false>(Call<float>);
template void launch_path<false>(Call<double>);

}  // namespace nms::cuda::tuned
