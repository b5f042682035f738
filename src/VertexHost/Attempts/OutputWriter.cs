using System.IO.Hashing;
using DryadNet.Protocol;
using DryadNet.Vertex;

namespace DryadNet.Remote;

/// <summary>
/// Writes an attempt's output file: all at once when the attempt has ended or, as a pipe, while it runs and the daemon sends it on.
/// </summary>
internal sealed class OutputWriter(string path, int partitions, ChannelCompression compression) : RowPipe(partitions), IDisposable
{
    private readonly XxHash3 _fingerprint = new();
    private ChannelFileWriter? _file;
    private int _partition;

    private ChannelFileWriter File => _file ??= new ChannelFileWriter(path);

    /// <summary>Writes what did not come through the pipe, and ends the file.</summary>
    public (ChannelIndex Index, ulong Fingerprint) Complete(VertexOutput output, CancellationToken cancellation)
    {
        ChannelIndex? index = null;
        Guard(() =>
        {
            for (int partition = 0; partition < output.Partitions.Count; partition++)
            {
                cancellation.ThrowIfCancellationRequested();
                Append(partition, output.Partitions[partition]);
            }

            MoveTo(Math.Max(output.Sizes.Length, output.Partitions.Count));
            index = File.Finish();
        });
        return (index!, _fingerprint.GetCurrentHashAsUInt64());
    }

    public void Dispose() => _file?.Dispose();

    protected override void Take(int partition, VertexOutput chunk)
    {
        using (chunk)
        {
            Guard(() =>
            {
                Append(partition, chunk.Partitions[0]);
                File.Flush();
            });
        }
    }

    private void Append(int partition, RowStore? rows)
    {
        MoveTo(partition);
        if (rows is { Rows: > 0 })
        {
            _fingerprint.Append(BitConverter.GetBytes(partition));
            _fingerprint.Append(BitConverter.GetBytes(rows.WriteBlocks(File, compression)));
        }
    }

    private void MoveTo(int partition)
    {
        for (; _partition < partition; _partition++)
        {
            File.EndPartition();
        }
    }

    private void Guard(Action write)
    {
        try
        {
            write();
        }
        catch (Exception exception) when (exception is IOException or UnauthorizedAccessException)
        {
            throw ScratchErrors.CannotWrite(Path.GetDirectoryName(path)!, exception);
        }
    }
}
