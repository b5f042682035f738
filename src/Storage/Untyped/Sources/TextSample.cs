namespace DryadNet.Storage.Untyped;

/// <summary>The type that all the texts of a column suggest.</summary>
internal sealed class TextSample(TextTypes types)
{
    private TextType _candidates = TextType.Any;
    private bool _hasValues;
    private bool _hasEmpty;
    private bool _hasNullWords;

    public TextType Suggested => _hasValues ? TextTypes.Best(_candidates) : TextType.String;

    public CellType Type =>
        CellType.Of(TextTypes.TypeOf(Suggested), _hasEmpty || !_hasValues || (_hasNullWords && Suggested != TextType.String));

    /// <summary>Notes that some rows lack the column.</summary>
    public void AddAbsent() => _hasEmpty = true;

    public void Add(ReadOnlySpan<byte> text)
    {
        if (types.IsNull(text))
        {
            (_hasEmpty, _hasNullWords) = (_hasEmpty || text.IsEmpty, true);
        }
        else
        {
            (_hasValues, _candidates) = (true, types.Fitting(_candidates, text));
        }
    }
}
