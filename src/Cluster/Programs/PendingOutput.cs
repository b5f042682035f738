using System.Text;
using DryadNet.Protocol;

namespace DryadNet.Cluster;

/// <summary>
/// What a program has written and the head has not yet acknowledged. When it is full the oldest text is dropped, so a program never
/// waits for the head. Thread-safe.
/// </summary>
internal sealed class PendingOutput
{
    private const int MostCharacters = StoredOutput.FileBytes;
    private const int PieceCharacters = 16 << 10;

    // What a piece costs besides its text, so that a program that switches streams at every character stays within bounds too.
    private const int PieceOverhead = 64;

    private readonly Queue<(long Offset, bool IsError, StringBuilder Text)> _pieces = new();
    private (long Offset, bool IsError, StringBuilder Text) _last;
    private long _end;
    private long _size;

    public void Add(bool isError, ReadOnlySpan<char> text)
    {
        lock (_pieces)
        {
            if (_pieces.Count == 0 || _last.IsError != isError || _last.Text.Length >= PieceCharacters)
            {
                _pieces.Enqueue(_last = (_end, isError, new StringBuilder()));
                _size += PieceOverhead;
            }

            _last.Text.Append(text);
            (_end, _size) = (_end + text.Length, _size + text.Length);
            while (_size - _pieces.Peek().Text.Length > MostCharacters)
            {
                DropOldest();
            }
        }
    }

    /// <summary>Adds all that the stream gives, read as UTF-8.</summary>
    public async Task CopyAsync(Stream stream, bool isError)
    {
        Decoder decoder = Encoding.UTF8.GetDecoder();
        byte[] bytes = new byte[PieceCharacters];
        char[] text = new char[Encoding.UTF8.GetMaxCharCount(bytes.Length)];
        int count;
        do
        {
            count = await stream.ReadAsync(bytes);
            if (decoder.GetChars(bytes, 0, count, text, 0, flush: count == 0) is > 0 and int length)
            {
                Add(isError, text.AsSpan(0, length));
            }
        } while (count > 0);
    }

    public PrintedPiece[] Read()
    {
        lock (_pieces)
        {
            return [.. _pieces.Select(piece => new PrintedPiece(piece.Offset, piece.IsError, piece.Text.ToString()))];
        }
    }

    /// <summary>Drops the pieces that the head now has. One that has grown since it was read is sent again, whole.</summary>
    public void Acknowledge(PrintedPiece[] sent)
    {
        lock (_pieces)
        {
            while (sent is [.., { End: long end }] && _pieces.TryPeek(out var oldest) && oldest.Offset + oldest.Text.Length <= end)
            {
                DropOldest();
            }
        }
    }

    private void DropOldest() => _size -= _pieces.Dequeue().Text.Length + PieceOverhead;
}
