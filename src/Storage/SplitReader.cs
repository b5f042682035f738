using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>Reads a split as batches of columns. A batch, with the text that it points to, is good until the next is read.</summary>
internal abstract class SplitReader : IDisposable
{
    /// <summary>The share of the split that has been read, from 0 to 1.</summary>
    public abstract double Progress { get; }

    /// <summary>Moves to the next batch and returns its number of rows, at most <see cref="Selection.MostRows"/>, or zero at the end. Rows before a bad one come first.</summary>
    public abstract int Read();

    /// <summary>
    /// The batch's values of the request's field at this index. <typeparamref name="T"/> is exactly the field's type. A reader that decodes
    /// late throws here if one of them is bad.
    /// </summary>
    public abstract ReadOnlySpan<T> Column<T>(int index);

    /// <summary>
    /// The same for the selected rows alone, so that a reader which decodes late can leave out the others. Within a batch the selection only
    /// narrows, and a column may be asked for never or again. If a selected value is bad, the selection ends before its row, and the next
    /// <see cref="Read"/> throws.
    /// </summary>
    public virtual ColumnVector<T> Vector<T>(int index, Selection rows) => new(Column<T>(index));

    /// <summary>For an error message: the file and line of a row of the batch. It may be slow.</summary>
    public virtual string? Locate(int row) => null;

    public abstract void Dispose();
}
