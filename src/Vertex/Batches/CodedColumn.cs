namespace DryadNet.Vertex;

/// <summary>Which dictionary a column has in a batch, if any, and the number of its entries.</summary>
internal readonly record struct CodedColumn(object? Dictionary, int Entries);
