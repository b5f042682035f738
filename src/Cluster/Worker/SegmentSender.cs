using System.Buffers;
using System.Buffers.Binary;
using System.Diagnostics;
using DryadNet.Jobs;
using DryadNet.Protocol;

namespace DryadNet.Cluster;

/// <summary>Answers one <see cref="SegmentRequest"/>, packing small segments into large writes. A full socket holds it to the reader's pace.</summary>
/// <param name="outputs">Null if the request is for another membership.</param>
/// <param name="request">Its ticket has been checked.</param>
/// <param name="reader">The connection.</param>
/// <param name="hungUp">Fires when the connection closes.</param>
internal sealed class SegmentSender(WorkerOutputs? outputs, SegmentRequest request, Stream reader, CancellationToken hungUp) : IDisposable
{
    private static readonly TimeSpan SignOfLifeInterval = TimeSpan.FromMilliseconds(200);
    private static readonly TimeSpan ProducerPoll = TimeSpan.FromMilliseconds(4);

    /// <summary>A consumer's request can arrive before the head's order to run the producer.</summary>
    private static readonly TimeSpan LongestWaitForProducer = TimeSpan.FromSeconds(10);

    private readonly byte[] _buffer = ArrayPool<byte>.Shared.Rent(StreamWindow.WriteBytes(request.WindowBytes));
    private readonly StoredReader _stored = new();
    private int _length;

    /// <summary>False if it refused, and so must hang up.</summary>
    public async Task<bool> SendAsync()
    {
        OutputId[] ids = request.Ticket.Outputs;
        if (request.Reply == SegmentReply.Places)
        {
            StoredChannel?[] places =
            [
                .. SegmentRequest
                    .RangesOf(request.Runs, ids.Length)
                    .Select((range, index) => range is var (first, end) ? outputs?.Find(ids[index])?.Slice(first, end - first) : null),
            ];
            await reader.WriteAsync(PeerConnection.Frame(places), hungUp);
            return true;
        }

        foreach ((int index, int partition) in request.InOrder())
        {
            try
            {
                await (request.Reply == SegmentReply.Pipe ? FollowAsync(ids[index]) : AddPartitionAsync(ids[index], partition));
                await AddNumberAsync(SegmentRequest.EndOfSegment);
            }
            catch (PieceLostException lost)
            {
                await RefuseAsync(index, lost.Message);
                return false;
            }
        }

        await FlushAsync();
        return true;
    }

    public async Task RefuseAsync(int output, string reason)
    {
        await AddNumberAsync(SegmentRequest.Refusal);
        await FlushAsync();
        await reader.WriteAsync(PeerConnection.Frame(new SegmentRefusal(output, reason)), hungUp);
    }

    public void Dispose()
    {
        _stored.Dispose();
        ArrayPool<byte>.Shared.Return(_buffer);
    }

    private ValueTask AddPartitionAsync(OutputId output, int partition)
    {
        StoredChannel channel = outputs?.Find(output) is { } found && found.Has(partition, 1) ? found : throw PieceLostException.Gone();
        (long start, long end) = channel.RangeOf(partition);
        start += Math.Clamp(request.Skip, 0, end - start);
        return AddAsync(channel, start, start + Math.Min(end - start, request.Limit));
    }

    /// <summary>Sends an output as it grows, until the attempt that writes it has ended.</summary>
    private async ValueTask FollowAsync(OutputId output)
    {
        (long started, long sent, int next) = (Stopwatch.GetTimestamp(), 0, 0);
        for (bool wasSeen = false; ;)
        {
            // In this order, since an output is added before it stops growing.
            GrowingOutput? growing = outputs?.FindGrowing(output);
            if (outputs?.Find(output) is { } finished)
            {
                await AddAsync(finished, sent, finished.Offsets[^1]);
                return;
            }

            if (growing is null && (wasSeen || Stopwatch.GetElapsedTime(started) > LongestWaitForProducer))
            {
                throw PieceLostException.Gone();
            }

            wasSeen = growing is not null;
            (StoredChannel? stretch, Task changed) = growing?.At(next) ?? (null, Task.Delay(ProducerPoll, hungUp));
            if (stretch is not null)
            {
                await AddAsync(stretch, sent, sent = stretch.Offsets[^1]);
                next++;
                continue;
            }

            await AddNumberAsync(SegmentRequest.SignOfLife);
            await FlushAsync();
            await changed.WaitAsync(SignOfLifeInterval, hungUp).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
            hungUp.ThrowIfCancellationRequested();
        }
    }

    private async ValueTask AddAsync(StoredChannel channel, long start, long end)
    {
        while (start < end)
        {
            await MakeRoomAsync();
            int room = (int)Math.Min(end - start, _buffer.Length - _length - sizeof(int));
            int count = _stored.Read(outputs!.Memory, channel, start, _buffer.AsSpan(_length + sizeof(int), room));
            BinaryPrimitives.WriteInt32LittleEndian(_buffer.AsSpan(_length), count);
            _length += sizeof(int) + count;
            start += count;
        }
    }

    private async ValueTask AddNumberAsync(int number)
    {
        await MakeRoomAsync();
        BinaryPrimitives.WriteInt32LittleEndian(_buffer.AsSpan(_length), number);
        _length += sizeof(int);
    }

    private ValueTask MakeRoomAsync() => _buffer.Length - _length > sizeof(int) ? ValueTask.CompletedTask : FlushAsync();

    private async ValueTask FlushAsync()
    {
        await reader.WriteAsync(_buffer.AsMemory(0, _length), hungUp);
        _length = 0;
    }
}
