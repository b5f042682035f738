using System.Runtime.CompilerServices;
using System.Runtime.ExceptionServices;
using MessagePack;

namespace DryadNet.Vertex;

/// <summary>
/// Goes on with a deeply nested value on a fresh thread when the stack runs low. The caller waits, so its locals stay valid.
/// </summary>
internal static unsafe class DeepStack
{
    private const int StackBytes = 16 << 20;

    public static void Write(ValueCodec codec, ref MessagePackWriter writer, object value, ref CodecState state)
    {
        state.CheckDescent(value);
        if (RuntimeHelpers.TryEnsureSufficientExecutionStack())
        {
            codec.WriteBoxed(ref writer, value, ref state);
        }
        else
        {
            WriteElsewhere(codec, (nint)Unsafe.AsPointer(ref writer), value, state);
        }
    }

    public static object? Read(ValueCodec codec, ref MessagePackReader reader, ref CodecState state) =>
        RuntimeHelpers.TryEnsureSufficientExecutionStack()
            ? codec.ReadBoxed(ref reader, ref state)
            : ReadElsewhere(codec, (nint)Unsafe.AsPointer(ref reader), state);

    private static void WriteElsewhere(ValueCodec codec, nint writer, object value, CodecState state) =>
        Run(() => codec.WriteBoxed(ref Unsafe.AsRef<MessagePackWriter>((void*)writer), value, ref state));

    private static object? ReadElsewhere(ValueCodec codec, nint reader, CodecState state)
    {
        object? value = null;
        Run(() => value = codec.ReadBoxed(ref Unsafe.AsRef<MessagePackReader>((void*)reader), ref state));
        return value;
    }

    private static void Run(Action work)
    {
        ExceptionDispatchInfo? failure = null;
        var thread = new Thread(
            () =>
            {
                try
                {
                    work();
                }
                catch (Exception error)
                {
                    // Our own errors start afresh: a trace of so many frames would be slow to keep and useless to read.
                    failure = ExceptionDispatchInfo.Capture(
                        error is DryadException ? new DryadException(error.Message, error.InnerException) : error
                    );
                }
            },
            StackBytes
        );
        thread.Start();
        thread.Join();
        failure?.Throw();
    }
}
