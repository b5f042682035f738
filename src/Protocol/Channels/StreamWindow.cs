using System.Net.Sockets;
using System.Numerics;

namespace DryadNet.Protocol;

/// <summary>
/// How the memory for one stream is spent: a quarter on the reader's socket, half on the sender's, and the rest on buffers of the two
/// processes. A worker sends about as many streams as it reads, so the reader's budget stands for both ends.
/// </summary>
internal static class StreamWindow
{
    public const int LeastBytes = 256 << 10;

    /// <summary>With this much, the sockets are left to size their buffers themselves, which they do within it.</summary>
    private const int AmpleBytes = 16 << 20;
    private const int LargestWriteBytes = 256 << 10;

    /// <summary>A window of at most so many bytes, or the least one. There are few sizes, so that connections can be reused.</summary>
    public static int Within(long bytes) => 1 << BitOperations.Log2((ulong)Math.Clamp(bytes, LeastBytes, AmpleBytes));

    /// <summary>How much the sender gathers for one write.</summary>
    public static int WriteBytes(int window) => Math.Min(Within(window) / 8, LargestWriteBytes);

    // Linux doubles the sizes that these two set.
    public static void LimitReceiving(Socket socket, int window)
    {
        if (window < AmpleBytes)
        {
            socket.ReceiveBufferSize = Within(window) / 8;
        }
    }

    public static void LimitSending(Socket socket, int window)
    {
        if (window < AmpleBytes)
        {
            socket.SendBufferSize = Within(window) / 4;
        }
    }
}
