using Grpc.Core;

namespace DryadNet.Protocol;

/// <summary>Reads and writes the streams of calls.</summary>
internal static class Streams
{
    /// <summary>The next reply, or null at the end. A sender that stays silent for too long fails the call.</summary>
    public static async ValueTask<T?> NextAsync<T>(this IAsyncStreamReader<T> replies, TimeSpan patience)
        where T : class
    {
        using var silence = new CancellationTokenSource(patience);
        return await replies.MoveNext(silence.Token).ConfigureAwait(false) ? replies.Current : null;
    }

    public static async Task WriteAllAsync(this IAsyncStreamWriter<Chunk> destination, Stream source)
    {
        byte[] buffer = new byte[Chunk.MaxBytes];
        for (int count; (count = source.Read(buffer)) > 0;)
        {
            await destination.WriteAsync(new Chunk(buffer.AsMemory(0, count))).ConfigureAwait(false);
        }
    }
}
