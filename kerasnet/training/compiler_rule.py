"""When a step is compiled with XLA.

The rule reads only the step's ops and device, the epoch's length and the optimizer's step count. It never reads a
clock or the work that remains, because XLA's results differ in the last bits and runs must repeat.
"""

from kerasnet_core.tracing import RuntimeFunction

# Ops that XLA compiles, at static shapes, to the same meaning. A step with any other op is left to the kernels.
_COMPILABLE = frozenset(
    """
    Abs Acos Acosh AddN AddV2 All Any ArgMax ArgMin Asin Asinh Assert AssignAddVariableOp AssignSubVariableOp
    AssignVariableOp Atan Atan2 Atanh BatchMatMulV2 BiasAdd BiasAddGrad Bitcast BitwiseAnd BitwiseOr BitwiseXor
    BroadcastGradientArgs BroadcastTo Cast Ceil ClipByValue ConcatV2 Const Cos Cosh Cumprod Cumsum DivNoNan Einsum Elu
    EluGrad EmptyTensorList Equal Erf Erfc Erfinv Exp ExpandDims Expm1 Fill Floor FloorDiv FloorMod FusedBatchNormGradV3
    FusedBatchNormV3 GatherNd GatherV2 Greater GreaterEqual Identity IdentityN If InTopKV2 InvertPermutation IsFinite
    IsInf IsNan L2Loss LeakyRelu LeakyReluGrad LeftShift Less LessEqual Log Log1p LogSoftmax LogicalAnd LogicalNot
    LogicalOr MatMul MatrixBandPart Max Maximum Mean Min Minimum Mul MulNoNan Ndtri Neg NoOp NotEqual OneHot OnesLike
    Pack Pad PadV2 Placeholder Pow Prod Range Rank ReadVariableOp RealDiv Reciprocal ReciprocalGrad Relu Relu6 Relu6Grad
    ReluGrad Reshape ResourceApplyAdaMax ResourceApplyAdadelta ResourceApplyAdagradV2 ResourceApplyAdam
    ResourceApplyGradientDescent ResourceApplyKerasMomentum ResourceGather ResourceScatterAdd ResourceScatterSub
    ResourceScatterUpdate ReverseV2 RightShift Rint RngReadAndSkip Round Rsqrt RsqrtGrad ScatterNd Select SelectV2 Selu
    SeluGrad Shape Sigmoid SigmoidGrad Sign Sin Sinh Size Slice Softmax SoftmaxCrossEntropyWithLogits Softplus
    SoftplusGrad Softsign SoftsignGrad SparseSoftmaxCrossEntropyWithLogits Split SplitV Sqrt SqrtGrad Square
    SquaredDifference Squeeze StatefulPartitionedCall StatelessRandomUniformFullIntV2 StopGradient StridedSlice
    StridedSliceGrad Sub Sum Tan Tanh TanhGrad TensorListGetItem TensorListPushBack TensorListReserve TensorListSetItem
    TensorListStack TensorScatterAdd TensorScatterUpdate Tile TopKV2 Transpose Unpack UnsortedSegmentMin
    UnsortedSegmentSum UpperBound VariableShape While Xdivy Xlogy ZerosLike
    """.split()  # noqa: SIM905
)
# XLA runs these far slower than oneDNN on a CPU, and as fast as cuDNN on a GPU.
_WINDOWED = frozenset(
    """
    AvgPool AvgPool3D AvgPool3DGrad AvgPoolGrad Conv2D Conv2DBackpropFilter Conv2DBackpropInput Conv3D
    Conv3DBackpropFilterV2 Conv3DBackpropInputV2 DepthwiseConv2dNative DepthwiseConv2dNativeBackpropFilter
    DepthwiseConv2dNativeBackpropInput MaxPool MaxPool3D MaxPool3DGrad MaxPoolGrad
    """.split()  # noqa: SIM905
)

# Compiling takes about as long as this many steps gain from it.
STEPS_THAT_REPAY = 800


def first_compiled_step(step: RuntimeFunction, device: str, epoch_length: int | None) -> float:
    """The step count from which XLA runs `step` on `device`, or infinity."""
    on_gpu = "/device:GPU:" in device
    if not step.has_static_shapes or not step.op_types <= (_COMPILABLE | _WINDOWED if on_gpu else _COMPILABLE):
        return float("inf")
    return 0 if (epoch_length or 0) >= STEPS_THAT_REPAY else STEPS_THAT_REPAY
