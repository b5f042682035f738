namespace DryadNet.Storage.Csv;

internal sealed class CsvWriter<T>(CsvOutput output, CsvCell<T>[] cells) : FormatWriter<T>
{
    public override void Write(ReadOnlySpan<T> elements)
    {
        foreach (T element in elements)
        {
            foreach (CsvCell<T> cell in cells)
            {
                cell.Write(element, output);
            }

            output.EndRow();
        }
    }

    public override void Finish() => output.Flush();
}
