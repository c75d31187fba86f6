//! Declares the map's plain records, whose every field is public and may be absent from JSON.

macro_rules! records {
    ($($(#[$doc:meta])* $name:ident { $($(#[$about:meta])* $field:ident: $type:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
        #[serde(default)]
        pub struct $name { $($(#[$about])* pub $field: $type,)* }
    )*};
}
pub(super) use records;
