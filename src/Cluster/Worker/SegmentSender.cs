using System.Buffers;
using System.Buffers.Binary;
using System.Diagnostics;
using System.Text;
using DryadNet.Jobs;
using DryadNet.Protocol;

namespace DryadNet.Cluster;

/// <summary>Answers one <see cref="SegmentRequest"/> from a worker's files, packing small segments into large frames.</summary>
/// <param name="outputs">Null if the request is for another membership.</param>
/// <param name="send">Takes a frame, and ends once the receiver has room for another.</param>
internal sealed class SegmentSender(OutputFiles? outputs, Func<ReadOnlyMemory<byte>, Task> send) : IDisposable
{
    private const string Gone = "its worker no longer has it";
    private static readonly TimeSpan PipePoll = TimeSpan.FromMilliseconds(4);
    private static readonly TimeSpan SignOfLifeInterval = TimeSpan.FromMilliseconds(200);

    /// <summary>A consumer's request can arrive before the head's order to run the producer.</summary>
    private static readonly TimeSpan LongestWaitForProducer = TimeSpan.FromSeconds(10);

    private readonly byte[] _frame = ArrayPool<byte>.Shared.Rent(SegmentFrame.MaxBytes);
    private readonly InputFiles _files = new();
    private long _lastSent = Stopwatch.GetTimestamp();
    private int _length;

    /// <summary>A frame that says why the current segment cannot be had.</summary>
    public static byte[] Refusal(string reason)
    {
        byte[] frame = [0, 0, 0, 0, .. Encoding.UTF8.GetBytes(reason)];
        BinaryPrimitives.WriteInt32LittleEndian(frame, sizeof(int) - frame.Length);
        return frame;
    }

    public async Task SendAsync(SegmentRequest request, CancellationToken cancellationToken)
    {
        try
        {
            foreach ((int index, int partition) in request.InOrder())
            {
                OutputId output = request.Outputs[index].Output;
                if (request.IsPipe)
                {
                    await FollowAsync(output, cancellationToken);
                }
                else
                {
                    OutputFile file = outputs?.Find(new PieceName(output, partition, 1)) ?? throw new PieceLostException(Gone);
                    await AddAsync(file.Path, file.Index.Offsets[0], file.Index.Offsets[1]);
                }

                await MakeRoomAsync();
                EndChunk(0);
            }

            await FlushAsync();
        }
        catch (PieceLostException lost)
        {
            await FlushAsync();
            await send(Refusal(lost.Message));
        }
    }

    public void Dispose()
    {
        _files.Dispose();
        ArrayPool<byte>.Shared.Return(_frame);
    }

    /// <summary>Sends an output's file as it grows, until the attempt that writes it has ended.</summary>
    private async Task FollowAsync(OutputId output, CancellationToken cancellationToken)
    {
        long started = Stopwatch.GetTimestamp(),
            sent = 0;
        for (bool wasSeen = false; ;)
        {
            // In this order, since an output is added before it stops growing.
            GrowingFile? growing = outputs?.FindGrowing(output);
            if (outputs?.Find(output) is { } finished)
            {
                await AddAsync(finished.Path, sent, finished.Index.Offsets[^1]);
                return;
            }

            if (growing is null && (wasSeen || Stopwatch.GetElapsedTime(started) > LongestWaitForProducer))
            {
                throw new PieceLostException(Gone);
            }

            wasSeen = growing is not null;
            if (growing is not null && new FileInfo(growing.Path) is { Exists: true } file && file.Length > sent)
            {
                await AddAsync(growing.Path, sent, sent = file.Length);
                continue;
            }

            if (_length > 0 || Stopwatch.GetElapsedTime(_lastSent) > SignOfLifeInterval)
            {
                await FlushAsync();
            }

            Task pause = Task.Delay(PipePoll, cancellationToken);
            await Task.WhenAny(pause, growing?.Ended.Task ?? pause);
            cancellationToken.ThrowIfCancellationRequested();
        }
    }

    private async ValueTask AddAsync(string path, long start, long end)
    {
        while (start < end)
        {
            await MakeRoomAsync();
            int wanted = (int)Math.Min(end - start, SegmentFrame.MaxBytes - _length - sizeof(int)),
                count;
            try
            {
                count = _files.Read(path, _frame.AsSpan(_length + sizeof(int), wanted), start);
            }
            catch (Exception exception) when (exception is IOException or UnauthorizedAccessException)
            {
                throw new PieceLostException($"its file cannot be read ({exception.Message})");
            }

            EndChunk(count > 0 ? count : throw new PieceLostException("its file is cut short"));
            start += count;
        }
    }

    private void EndChunk(int bytes)
    {
        BinaryPrimitives.WriteInt32LittleEndian(_frame.AsSpan(_length), bytes);
        _length += sizeof(int) + bytes;
    }

    private Task MakeRoomAsync() => SegmentFrame.MaxBytes - _length > sizeof(int) ? Task.CompletedTask : FlushAsync();

    private async Task FlushAsync()
    {
        await send(_frame.AsMemory(0, _length));
        (_length, _lastSent) = (0, Stopwatch.GetTimestamp());
    }
}
