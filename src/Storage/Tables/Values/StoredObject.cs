using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;

namespace DryadNet.Storage;

/// <summary>An object as its fields. No constructor runs, so a field that was not stored holds its type's default.</summary>
/// <param name="members">One for each stored member, in the stored order.</param>
internal sealed class StoredObject<T>(object[] members) : StoredCodec<T>
{
    public MemberCodec<T>[] Members { get; } = [.. members.Cast<MemberCodec<T>>()];

    public static T Blank() => typeof(T).IsValueType ? default! : (T)RuntimeHelpers.GetUninitializedObject(typeof(T));

    public override void Write(ColumnBuffer column, T value)
    {
        foreach (MemberCodec<T> member in Members)
        {
            member.Write(column, new ReadOnlySpan<T>(in value));
        }
    }

    public override T Read(ColumnCursor column)
    {
        T value = Blank();
        foreach (MemberCodec<T> member in Members)
        {
            member.Read(column, ref value);
        }

        return value;
    }
}

internal abstract class MemberCodec<TOwner>
{
    public abstract void Write(ColumnBuffer column, ReadOnlySpan<TOwner> owners);

    public abstract void Read(ColumnCursor column, ref TOwner owner);
}

internal sealed class FieldCodec<TOwner, TField>(FieldInfo field, StoredCodec<TField> codec) : MemberCodec<TOwner>
{
    private readonly FieldOf _field = Reach(field);

    private delegate ref TField FieldOf(ref TOwner owner);

    public override void Write(ColumnBuffer column, ReadOnlySpan<TOwner> owners)
    {
        foreach (ref readonly TOwner owner in owners)
        {
            codec.Write(column, _field(ref Unsafe.AsRef(in owner)));
        }
    }

    public override void Read(ColumnCursor column, ref TOwner owner) => _field(ref owner) = codec.Read(column);

    // IL reaches private and readonly fields. The unused first parameter makes the delegate a closed one, which is quicker to call.
    private static FieldOf Reach(FieldInfo field)
    {
        var method = new DynamicMethod(
            field.Name,
            typeof(TField).MakeByRefType(),
            [typeof(object), typeof(TOwner).MakeByRefType()],
            typeof(StoredCodec).Module,
            skipVisibility: true
        );
        ILGenerator il = method.GetILGenerator();
        il.Emit(OpCodes.Ldarg_1);
        il.Emit(typeof(TOwner).IsValueType ? OpCodes.Nop : OpCodes.Ldind_Ref);
        il.Emit(OpCodes.Ldflda, field);
        il.Emit(OpCodes.Ret);
        return method.CreateDelegate<FieldOf>(null);
    }
}

/// <summary>A stored member that the reader's type does not have.</summary>
internal sealed class LostMember<TOwner>(StoredSchema schema, int type) : MemberCodec<TOwner>
{
    public override void Write(ColumnBuffer column, ReadOnlySpan<TOwner> owners) => throw new NotSupportedException();

    public override void Read(ColumnCursor column, ref TOwner owner) => column.Skip(schema, type);
}
