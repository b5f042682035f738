namespace DryadNet.Vertex;

/// <summary>A type that travels as something else: its settings, its name or its text.</summary>
internal abstract class SurrogateShape(Type type) : TypeShape(type);

internal sealed class SurrogateShape<T, TForm>(Func<T, TForm> toForm, Func<TForm, T> fromForm, bool isMutable) : SurrogateShape(typeof(T))
{
    public override IReadOnlyList<Part> Parts { get; } = [new("", typeof(TForm), value => toForm((T)value))];

    public override bool IsMutable => isMutable;

    public TForm ToForm(T value) => toForm(value);

    public T FromForm(TForm form) => fromForm(form);
}
