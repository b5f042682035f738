namespace DryadNet.Storage;

/// <summary>Spreads elements over columns, and writes those as a block when they are full.</summary>
internal sealed class TableWriter<T> : FormatWriter<T>
{
    private const int BlockRows = 8192;
    private const int BlockBytes = 1 << 20;
    private const int LongestStep = 256;

    private readonly TableBinding<T> _binding = TableBinding<T>.Own;
    private readonly PartFileWriter _file;
    private readonly ColumnBuffer[] _columns;
    private readonly StoredReference<T>? _marked;
    private bool _hasOthers;
    private int _rows;
    private long _bytes;

    // How many elements are written before the block's size is looked at. It stays small while elements are large.
    private int _step = 1;

    public TableWriter(Stream stream)
    {
        _file = new PartFileWriter(stream, _binding.SchemaJson);
        _columns = [.. Enumerable.Range(0, _binding.ColumnCount).Select(_ => new ColumnBuffer())];
        _marked = _binding.IsMarked ? (StoredReference<T>)(object)_binding.Element : null;
    }

    public override string? Note =>
        _hasOthers || _columns.Where((_, i) => IsText(i)).Any(column => column.HasUtf16) ? TableInfo.Irregular : null;

    public override void Write(ReadOnlySpan<T> elements)
    {
        while (!elements.IsEmpty)
        {
            int count = WriteSome(elements[..Math.Min(elements.Length, Math.Min(_step, BlockRows - _rows))]);
            elements = elements[count..];
            _rows += count;
            long before = _bytes;
            _bytes = 0;
            foreach (ColumnBuffer column in _columns)
            {
                _bytes += column.Length;
            }

            _step = _bytes - before > BlockBytes / 4 ? 1 : Math.Min(2 * _step, LongestStep);
            if (_rows == BlockRows || _bytes >= BlockBytes)
            {
                WriteBlock();
            }
        }
    }

    public override void Finish()
    {
        WriteBlock();
        _file.Finish(_columns.Length);
    }

    public override void Dispose()
    {
        Array.ForEach(_columns, column => column.Dispose());
        base.Dispose();
    }

    private bool IsText(int column) => (column == 0 ? _binding.Element : _binding.FieldCodecs[column - 1]) is StoredText;

    /// <summary>Writes at least the first element, and returns how many.</summary>
    private int WriteSome(ReadOnlySpan<T> elements)
    {
        if (!_binding.HasColumns)
        {
            _binding.Element.WriteAll(_columns[0], elements);
            return elements.Length;
        }

        if (_marked is not null)
        {
            int plain = 0;
            while (plain < elements.Length && _marked.IsPlain(elements[plain]))
            {
                plain++;
            }

            if (plain == 0)
            {
                _hasOthers = true;
                _columns[0].WriteNumber(0);
                _marked.Write(_columns[0], elements[0]);
                return 1;
            }

            _columns[0].Take(plain).Fill(1);
            elements = elements[..plain];
        }

        for (int i = 0; i < _binding.Members.Length; i++)
        {
            _binding.Members[i].Write(_columns[i + 1], elements);
        }

        return elements.Length;
    }

    private void WriteBlock()
    {
        if (_rows > 0)
        {
            _file.WriteBlock(_rows, _columns);
            Array.ForEach(_columns, column => column.Clear());
            (_rows, _bytes) = (0, 0);
        }
    }
}
