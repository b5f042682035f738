using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace DryadNet.Vertex;

/// <summary>
/// Copies <em>plain</em> values several times as quickly as a codec could decode them. Such a value is immutable, and is then its own
/// copy, or it is an array, a list or an object of plain values that has exactly its declared type.
/// </summary>
internal abstract class Copier<T>
{
    /// <summary>Null if values of this type are not plain, as those of an interface or of a type that contains itself.</summary>
    public static readonly Copier<T>? Instance = (Copier<T>?)Copier.Create(typeof(T));

    private static readonly bool IsImmutable = Codec.IsImmutable(typeof(T));

    /// <summary>Sets <paramref name="failed"/> if the value or a part of it is not plain. The result is then of no use.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static T Of(T value, ref bool failed) => value is null ? value : Instance!.Copy(value, ref failed);

    public static void CopyAll(ReadOnlySpan<T> from, Span<T> to, ref bool failed)
    {
        if (IsImmutable)
        {
            from.CopyTo(to);
            return;
        }

        for (int i = 0; i < from.Length; i++)
        {
            to[i] = Of(from[i], ref failed);
        }
    }

    public abstract T Copy(T value, ref bool failed);
}

internal static class Copier
{
    private const int MostDepth = 8;

    public static object? Create(Type type) =>
        !IsPlain(type, 0) ? null
        : Codec.IsImmutable(type) ? Generics.New<object>(typeof(Same<>), [type])
        : type.IsSZArray ? Generics.New<object>(typeof(OfArray<>), [type.GetElementType()!])
        : IsList(type) ? Generics.New<object>(typeof(OfList<>), type.GenericTypeArguments)
        : Generics.New<object>(typeof(OfObject<>), [type]);

    private static bool IsList(Type type) => type.DefinitionName() == typeof(List<>).FullName;

    private static bool IsPlain(Type type, int depth) =>
        !type.IsPointer
        && !type.IsFunctionPointer
        && (
            Codec.IsImmutable(type)
            || depth < MostDepth
                && TypeShape.Of(type) switch
                {
                    { ItemType: { } item } when type.IsSZArray || IsList(type) => IsPlain(item, depth + 1),
                    ObjectShape { Singletons: [] } shape => shape.Type == type
                        && Array.TrueForAll(shape.Fields, field => IsPlain(field.FieldType, depth + 1)),
                    _ => false,
                }
        );

    private sealed class Same<T> : Copier<T>
    {
        public override T Copy(T value, ref bool failed) => value;
    }

    private sealed class OfArray<T> : Copier<T[]>
    {
        public override T[] Copy(T[] value, ref bool failed)
        {
            failed |= value.GetType() != typeof(T[]);
            var copy = new T[value.Length];
            Copier<T>.CopyAll(value, copy, ref failed);
            return copy;
        }
    }

    private sealed class OfList<T> : Copier<List<T>>
    {
        public override List<T> Copy(List<T> value, ref bool failed)
        {
            failed |= value.GetType() != typeof(List<T>);
            var copy = new List<T>(value.Count);
            CollectionsMarshal.SetCount(copy, value.Count);
            Copier<T>.CopyAll(CollectionsMarshal.AsSpan(value), CollectionsMarshal.AsSpan(copy), ref failed);
            return copy;
        }
    }

    private sealed class OfObject<T> : Copier<T>
    {
        private readonly Type _type = typeof(T);
        private readonly bool _isImmutable = TypeSurvey.Of(typeof(T)).IsImmutable;
        private readonly Fields _copyFields = Emit();

        private delegate void Fields(ref T from, ref T to, ref bool failed);

        public override T Copy(T value, ref bool failed)
        {
            T copy = default!;
            if (!typeof(T).IsValueType)
            {
                // What a static holds arrives as itself.
                failed |= value!.GetType() != _type;
                if (_isImmutable || SharedInstances.IdOf(value) != 0)
                {
                    return value;
                }

                object blank = RuntimeHelpers.GetUninitializedObject(_type);
                copy = Unsafe.As<object, T>(ref blank);
            }

            _copyFields(ref value, ref copy, ref failed);
            return copy;
        }

        private static Fields Emit() =>
            FieldCode<T>.Emit<Fields>(
                [typeof(T).MakeByRefType(), typeof(T).MakeByRefType(), typeof(bool).MakeByRefType()],
                ((ObjectShape)TypeShape.Of(typeof(T))).Fields,
                (il, field) =>
                {
                    FieldCode<T>.LoadHolder(il, OpCodes.Ldarg_2);
                    FieldCode<T>.LoadHolder(il, OpCodes.Ldarg_1);
                    il.Emit(OpCodes.Ldfld, field);
                    if (!Codec.IsImmutable(field.FieldType))
                    {
                        il.Emit(OpCodes.Ldarg_3);
                        il.Emit(OpCodes.Call, typeof(Copier<>).MakeGenericType(field.FieldType).GetMethod(nameof(Of))!);
                    }

                    il.Emit(OpCodes.Stfld, field);
                }
            );
    }
}
