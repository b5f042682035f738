using System.Runtime.CompilerServices;
using DryadNet.Storage.Mapping;

namespace DryadNet.Storage.Csv;

internal sealed class CsvWriter<T>(CsvOutput output, CsvCell<T>[] cells) : FormatWriter<T>
{
    private readonly Action<T>? _check = MemberValues.Is<T>() ? null : ReadBack.RowCheck<T>();

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public override void Write(ReadOnlySpan<T> elements)
    {
        foreach (ref readonly T element in elements)
        {
            _check?.Invoke(element);
            foreach (CsvCell<T> cell in cells)
            {
                cell.Write(in element, output);
            }

            output.EndRow();
        }
    }

    public override void Finish() => output.Flush();
}
