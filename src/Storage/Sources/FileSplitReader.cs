using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>Reads the pieces of a split one after another, and checks before and after each that its file has not changed.</summary>
internal sealed class FileSplitReader(FileSplit split, Func<FilePiece, PieceReader> open) : SplitReader
{
    private PieceReader? _reader;
    private int _index;
    private long _doneBytes;

    /// <summary>The file that the batch came from.</summary>
    public InputFile File => split.Pieces[_index].File;

    public override double Progress =>
        _index == split.Pieces.Length
            ? 1
            : (_doneBytes + ((_reader?.Progress ?? 0) * split.Pieces[_index].Bytes)) / Math.Max(split.Bytes, 1);

    public long Position(int row) => _reader!.Position(row);

    public override int Read()
    {
        for (; _index < split.Pieces.Length; _doneBytes += split.Pieces[_index++].Bytes)
        {
            try
            {
                if (_reader is null)
                {
                    File.CheckUnchanged();
                    _reader = open(split.Pieces[_index]);
                }

                if (_reader.Read() is > 0 and int rows)
                {
                    return rows;
                }
            }
            catch (DryadException)
            {
                // Data that makes no sense is better explained by the change.
                File.CheckUnchanged();
                throw;
            }

            Dispose();
            File.CheckUnchanged();
        }

        return 0;
    }

    public override ReadOnlySpan<T> Column<T>(int index) => _reader!.Column<T>(index);

    public override ColumnVector<T> Vector<T>(int index, Selection rows)
    {
        try
        {
            return _reader!.Vector<T>(index, rows);
        }
        catch (DryadException)
        {
            File.CheckUnchanged();
            throw;
        }
    }

    public override string? Locate(int row) => _reader is null ? null : _reader.Locate(row) ?? File.Uri;

    public override void Dispose()
    {
        _reader?.Dispose();
        _reader = null;
    }
}
